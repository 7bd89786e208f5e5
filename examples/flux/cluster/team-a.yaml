# A plugin that awaits review fails this tenant's Kustomization.
apiVersion: v1
kind: Namespace
metadata:
  name: team-a
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: team-a
  namespace: flux-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: flux-plugins
  namespace: team-a
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: plugate-applier
subjects:
  - kind: ServiceAccount
    name: team-a
    namespace: flux-system
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: team-a
  namespace: flux-system
spec:
  sourceRef:
    kind: GitRepository
    name: fleet
  path: ./tenants/team-a
  serviceAccountName: team-a
  interval: 10m
  retryInterval: 1m
  prune: true
  wait: true
  # A refusal does not wait for this. A source that cannot be fetched does, and holds up newer commits.
  timeout: 2m
