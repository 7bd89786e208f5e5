# The security team's namespace holds the accepted install, and offers it to labelled namespaces:
#   kubectl label namespace team-a plugins.example.com/catalog=security
apiVersion: plugate.dev/v1alpha1
kind: PluginInstall
metadata:
  name: review-kit
spec:
  source:
    git: https://git.example.com/acme/review-kit.git
  ref: main
  shareWith:
    matchLabels:
      plugins.example.com/catalog: security
