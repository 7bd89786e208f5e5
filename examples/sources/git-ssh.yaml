# A repository over SSH. The host's key must be in known_hosts: none is taken on first sight.
#   kubectl create secret generic acme-ssh --from-file=identity --from-file=known_hosts
apiVersion: plugate.dev/v1alpha1
kind: PluginInstall
metadata:
  name: review-kit
spec:
  source:
    git: ssh://git@git.example.com/acme/review-kit.git
    secretRef:
      name: acme-ssh
  ref: main
