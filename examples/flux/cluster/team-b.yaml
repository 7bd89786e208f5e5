# A plugin that awaits review leaves this tenant's Kustomization Ready.
apiVersion: v1
kind: Namespace
metadata:
  name: team-b
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: team-b
  namespace: flux-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: flux-plugins
  namespace: team-b
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: plugate-applier
subjects:
  - kind: ServiceAccount
    name: team-b
    namespace: flux-system
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: team-b
  namespace: flux-system
spec:
  sourceRef:
    kind: GitRepository
    name: fleet
  path: ./tenants/team-b
  serviceAccountName: team-b
  interval: 10m
  retryInterval: 1m
  prune: true
  wait: true
  # A refusal does not wait for this. A source that cannot be fetched does, and holds up newer commits.
  timeout: 2m
  # A review is pending while nothing is accepted, or while the accepted version is still served. Every
  # other refusal fails, and so does an acceptance that matches nothing.
  healthCheckExprs:
    - apiVersion: plugate.dev/v1alpha1
      kind: PluginInstall
      failed: >-
        status.conditions.exists(c, c.type == 'Stalled' && c.status == 'True' &&
        !(c.reason == 'InventoryNotAccepted' || c.reason == 'InventoryChanged' && has(status.installed)))
      current: >-
        status.conditions.exists(c, c.type in ['Ready', 'Stalled'] && c.status == 'True')
