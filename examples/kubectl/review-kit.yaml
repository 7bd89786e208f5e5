# The first apply is refused, and the Ready condition's message gives two lines to put here:
# a `ref` with a commit, in the place of this one, and `acceptInventory`.
apiVersion: plugate.dev/v1alpha1
kind: PluginInstall
metadata:
  name: review-kit
spec:
  source:
    git: https://git.example.com/acme/review-kit.git
  ref: main
  targets: [claude-code, oz0]
