# All of the tenant's accepted installs, for `plugate sync`.
apiVersion: plugate.dev/v1alpha1
kind: PluginSet
metadata:
  name: agents
spec:
  installs:
    - {}
