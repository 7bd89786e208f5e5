# A zip or tar.gz. Give its sha256:… as `ref`, or it is locked to the first download, with a warning.
apiVersion: plugate.dev/v1alpha1
kind: PluginInstall
metadata:
  name: review-kit
spec:
  source:
    archive: https://downloads.example.com/review-kit.zip
