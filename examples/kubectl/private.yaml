# A plugin in a folder of a private repository. The Secret has Flux's keys: `username` and
# `password`, or `bearerToken`; add `ca.crt` if a private CA signed the server's certificate.
apiVersion: v1
kind: Secret
metadata:
  name: acme-git
stringData:
  username: git
  password: replace-with-a-read-only-token
---
apiVersion: plugate.dev/v1alpha1
kind: PluginInstall
metadata:
  name: private-review-kit
spec:
  source:
    git: https://git.example.com/acme/plugins.git
    path: plugins/review-kit
    secretRef:
      name: acme-git
  ref: main
  overlay:
    skip: ["mcp:docs"] # leave out the remote server, and so the need for DOCS_TOKEN
