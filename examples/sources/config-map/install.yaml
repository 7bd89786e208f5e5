apiVersion: plugate.dev/v1alpha1
kind: PluginInstall
metadata:
  name: team-rules
spec:
  source:
    configMap: team-rules
