{{- define "plugate.labels" -}}
app.kubernetes.io/name: plugate
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{/* The name, namespace and labels of an object. Takes the root, and what follows the release's name. */}}
{{- define "plugate.metadata" -}}
{{- $root := first . -}}
name: {{ prepend (rest .) $root.Release.Name | join "-" | quote }}
namespace: {{ quote $root.Release.Namespace }}
labels:
  {{- include "plugate.labels" $root | nindent 2 }}
{{- end }}

{{/* The annotations of an object that stays after an uninstall. */}}
{{- define "plugate.keep" -}}
helm.sh/resource-policy: keep
argocd.argoproj.io/sync-options: Delete=false,Prune=false
kustomize.toolkit.fluxcd.io/prune: disabled
{{- end }}

{{/* For objects outside the release's namespace, where another release may have the same name. */}}
{{- define "plugate.uniqueName" -}}
{{ .Release.Name }}{{ if ne .Release.Namespace "plugate-system" }}-{{ .Release.Namespace }}{{ end }}
{{- end }}

{{- define "plugate.host" -}}
{{ .Release.Name }}.{{ .Release.Namespace }}.svc
{{- end }}

{{- define "plugate.url" -}}
{{ .Values.advertiseUrl | default (printf "https://%s:9090" (include "plugate.host" .)) }}
{{- end }}

{{- define "plugate.tlsSecret" -}}
{{ .Values.tls.secretName | default (printf "%s-tls" .Release.Name) }}
{{- end }}

{{/* The certificate's names, as JSON: {dns: [...], ip: [...]}. */}}
{{- define "plugate.names" -}}
{{- $host := include "plugate.host" . }}
{{- $advertised := (include "plugate.url" . | urlParse).hostname }}
{{- $names := dict "dns" list "ip" list }}
{{- range concat (list $host (printf "%s.cluster.local" $host) $advertised) .Values.tls.dnsNames | uniq }}
{{- $kind := regexMatch "^[0-9.]+$" . | ternary "ip" "dns" }}
{{- $_ := set $names $kind (append (get $names $kind) .) }}
{{- end }}
{{- toJson $names }}
{{- end }}

{{/* Binds a role to the operator's account. Takes the root, and the role's kind, name and namespace. */}}
{{- define "plugate.binding" -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata:
  name: {{ quote .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "plugate.labels" .root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .kind }}
  name: {{ quote .name }}
subjects:
  - kind: ServiceAccount
    name: {{ quote .root.Release.Name }}
    namespace: {{ quote .root.Release.Namespace }}
{{- end }}
