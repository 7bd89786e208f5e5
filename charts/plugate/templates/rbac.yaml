{{- define "plugate.namespacedRules" -}}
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
{{- end }}

{{- $name := include "plugate.uniqueName" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "plugate.metadata" (list .) | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ quote $name }}
  labels:
    {{- include "plugate.labels" . | nindent 4 }}
  annotations:
    plugate.dev/release: {{ dict "namespace" .Release.Namespace "watches" (.Values.namespaces | default list) "bucket" (.Values.storage.bucket | default "") | toJson | quote }}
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
  {{- if not .Values.namespaces }}
  {{- include "plugate.namespacedRules" . | nindent 2 }}
  {{- end }}
{{ include "plugate.binding" (dict "root" . "kind" "ClusterRole" "name" $name) }}
{{- range .Values.namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ quote $name }}
  namespace: {{ quote . }}
  labels:
    {{- include "plugate.labels" $ | nindent 4 }}
rules:
  {{- include "plugate.namespacedRules" $ | nindent 2 }}
{{ include "plugate.binding" (dict "root" $ "kind" "Role" "name" $name "namespace" .) }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "plugate.metadata" (list . "leader") | nindent 2 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
{{ include "plugate.binding" (dict "root" . "kind" "Role" "name" (printf "%s-leader" .Release.Name) "namespace" .Release.Namespace) }}
