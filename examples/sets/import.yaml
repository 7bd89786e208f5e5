# A team's agents get its own installs, and all that the namespace `security` offers it.
apiVersion: plugate.dev/v1alpha1
kind: PluginSet
metadata:
  name: agents
spec:
  installs:
    - {}
  imports:
    - namespace: security
