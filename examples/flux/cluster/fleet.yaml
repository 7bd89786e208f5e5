# The repository that holds base/ and tenants/.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: fleet
  namespace: flux-system
spec:
  url: https://git.example.com/acme/fleet.git
  ref:
    branch: main
  interval: 1m
---
# All that Flux may do for a tenant. `accept` is the verb of examples/policy/accept-verb.yaml.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: plugate-applier
rules:
  - apiGroups: [plugate.dev]
    resources: [plugininstalls, pluginsets]
    verbs: [get, list, watch, create, patch, update, delete, accept]
