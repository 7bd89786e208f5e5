# All that the operator needs. The end-to-end tests run it with these rights and no others.
apiVersion: v1
kind: Namespace
metadata:
  name: plugate-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: plugate
  namespace: plugate-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: plugate
rules:
  - apiGroups: [plugate.dev]
    resources: [plugininstalls, pluginsets, pluginpolicies]
    verbs: [get, list, watch]
  - apiGroups: [plugate.dev]
    resources: [plugininstalls/status, pluginsets/status]
    verbs: [update]
  # Credentials for private repositories. The watch retries a failed fetch when one changes.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch]
  # For the sweep, a PluginSet that imports, and a PluginPolicy that selects namespaces by their labels.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  # Only for source.configMap and source.flux.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch]
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [gitrepositories, ocirepositories, buckets, externalartifacts]
    verbs: [get, list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
  # The artifact server asks who a caller is, and whether they may read the namespace's installs.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: plugate
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: plugate
subjects:
  - kind: ServiceAccount
    name: plugate
    namespace: plugate-system
---
# Only for --leader-elect.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: plugate
  namespace: plugate-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: plugate
  namespace: plugate-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: plugate
subjects:
  - kind: ServiceAccount
    name: plugate
    namespace: plugate-system
