# One entry of a Claude Code marketplace. `plugate search URL` lists the names.
apiVersion: plugate.dev/v1alpha1
kind: PluginInstall
metadata:
  name: review-kit
spec:
  source:
    git: https://git.example.com/acme/marketplace.git
    plugin: review-kit
  ref: main
