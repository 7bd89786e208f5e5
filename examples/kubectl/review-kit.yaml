# The first apply is refused, and the Ready condition's message gives two lines to put here:
# `ref` with a commit, and `acceptInventory`.
apiVersion: plugate.dev/v1alpha1
kind: PluginInstall
metadata:
  name: review-kit
spec:
  source:
    git: https://git.example.com/acme/review-kit.git
  ref: main
  targets: [claude-code, oz0]
