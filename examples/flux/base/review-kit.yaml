# Refused until `plugate accept base` has written `ref` and `acceptInventory` here.
apiVersion: plugate.dev/v1alpha1
kind: PluginInstall
metadata:
  name: review-kit
spec:
  source:
    git: https://git.example.com/acme/review-kit.git
  ref: main
