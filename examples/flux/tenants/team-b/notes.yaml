# This team's own plugin. `plugate accept tenants/team-b` accepts it.
apiVersion: plugate.dev/v1alpha1
kind: PluginInstall
metadata:
  name: notes
spec:
  source:
    git: https://git.example.com/acme/notes.git
  ref: main
