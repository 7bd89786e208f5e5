# A folder of what Flux has fetched. Flux holds the credentials and can check signatures.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: plugins
spec:
  url: https://git.example.com/acme/plugins.git
  ref:
    branch: main
  interval: 5m
---
apiVersion: plugate.dev/v1alpha1
kind: PluginInstall
metadata:
  name: review-kit
spec:
  source:
    flux: GitRepository/plugins
    path: plugins/review-kit
