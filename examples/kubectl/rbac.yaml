# Generated from charts/plugate by `make crds`.
# All that the operator needs. The end-to-end tests run it with these rights and no others.
---
apiVersion: v1
kind: Namespace
metadata:
  name: plugate-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "plugate"
  namespace: "plugate-system"
  labels:
    app.kubernetes.io/name: plugate
    app.kubernetes.io/instance: "plugate"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "plugate"
  labels:
    app.kubernetes.io/name: plugate
    app.kubernetes.io/instance: "plugate"
  annotations:
    plugate.dev/release: "{\"bucket\":\"\",\"namespace\":\"plugate-system\",\"watches\":[]}"
rules:
  - apiGroups: [plugate.dev]
    resources: [pluginpolicies]
    verbs: [get, list, watch]
  # For the sweep, a PluginSet that imports, and a PluginPolicy that selects namespaces by their labels.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  # The artifact server asks who a caller is, and whether they may read the namespace's installs.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - apiGroups: [plugate.dev]
    resources: [plugininstalls, pluginsets]
    verbs: [get, list, watch]
  - apiGroups: [plugate.dev]
    resources: [plugininstalls/status, pluginsets/status]
    verbs: [update]
  # Credentials for private sources, and source.configMap. The watch retries a failed fetch when one changes.
  - apiGroups: [""]
    resources: [secrets, configmaps]
    verbs: [get, list, watch]
  # Only for source.flux.
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [gitrepositories, ocirepositories, buckets, externalartifacts]
    verbs: [get, list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "plugate"
  labels:
    app.kubernetes.io/name: plugate
    app.kubernetes.io/instance: "plugate"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "plugate"
subjects:
  - kind: ServiceAccount
    name: "plugate"
    namespace: "plugate-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "plugate-leader"
  namespace: "plugate-system"
  labels:
    app.kubernetes.io/name: plugate
    app.kubernetes.io/instance: "plugate"
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "plugate-leader"
  namespace: "plugate-system"
  labels:
    app.kubernetes.io/name: plugate
    app.kubernetes.io/instance: "plugate"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: "plugate-leader"
subjects:
  - kind: ServiceAccount
    name: "plugate"
    namespace: "plugate-system"
