{{- if .Values.tenantRoles.enabled -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "plugate.uniqueName" . }}-view
  labels:
    {{- include "plugate.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [plugate.dev]
    resources: [plugininstalls, pluginsets]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "plugate.uniqueName" . }}-edit
  labels:
    {{- include "plugate.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  # No status, which is the lock, and no "*", which would include the verb accept.
  - apiGroups: [plugate.dev]
    resources: [plugininstalls, pluginsets]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
{{- end }}
