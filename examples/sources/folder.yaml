# The folder ROOT/NAMESPACE/review-kit of a volume, for an operator with --folder-root ROOT.
apiVersion: plugate.dev/v1alpha1
kind: PluginInstall
metadata:
  name: review-kit
spec:
  source:
    folder: review-kit
