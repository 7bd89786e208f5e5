# A plugin whose servers start `npx -y @acme/notes@^1` and `uvx acme-search`. With these pins and a
# commit in `ref`, any cluster reaches the same inventory, whatever has been released since.
apiVersion: plugate.dev/v1alpha1
kind: PluginInstall
metadata:
  name: notes
spec:
  source:
    git: https://git.example.com/acme/notes.git
  ref: main
  pins:
    "npm:@acme/notes@^1": 1.4.0
    "pypi:acme-search": 2.0.1
