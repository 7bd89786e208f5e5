# An account that may download the artifacts of the namespace that this file is applied to.
# `kubectl create token plugin-reader --audience plugate` gives a token that only plugate takes.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: plugin-reader
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: plugin-reader
rules:
  - apiGroups: [plugate.dev]
    resources: [plugininstalls]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: plugin-reader
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: plugin-reader
subjects:
  - kind: ServiceAccount
    name: plugin-reader
