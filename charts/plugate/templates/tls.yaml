{{- $ca := .Values.tls.ca }}
{{- if not (or .Values.tls.secretName .Values.tls.certManager.enabled) }}
{{- $secret := include "plugate.tlsSecret" . }}
{{- $names := include "plugate.names" . | fromJson }}
{{- $covered := concat $names.dns $names.ip }}
{{- $kept := lookup "v1" "Secret" .Release.Namespace $secret }}
{{- $data := $kept.data }}
{{- if $data }}
{{- /* The authority's key is not kept, so another name means another authority, which no client trusts yet. */}}
{{- $had := dig "metadata" "annotations" "plugate.dev/names" "" $kept | splitList "," }}
{{- range $covered }}
{{- if not (has . $had) }}
{{- fail (printf "the certificate in the Secret %s was not made for %s: delete the Secret, upgrade again, and give clients the new authority" $secret .) }}
{{- end }}
{{- end }}
{{- $covered = $had }}
{{- else }}
{{- $authority := genCA "plugate" 3650 }}
{{- /* Loopback is for `kubectl port-forward`. */}}
{{- $pair := genSignedCert "plugate server" (append $names.ip "127.0.0.1") (append $names.dns "localhost") 3650 $authority }}
{{- $data = dict "ca.crt" (b64enc $authority.Cert) "tls.crt" (b64enc $pair.Cert) "tls.key" (b64enc $pair.Key) }}
{{- end }}
{{- $ca = get $data "ca.crt" | b64dec }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  {{- include "plugate.metadata" (list . "tls") | nindent 2 }}
  # Clients hold its authority, so the same release installed again must find it.
  annotations:
    {{- include "plugate.keep" . | nindent 4 }}
    plugate.dev/names: {{ join "," $covered | quote }}
data: {{ toJson $data }}
{{- end }}

{{- if $ca }}
{{- range concat (list .Release.Namespace) (.Values.namespaces | default list) (.Values.tls.caNamespaces | default list) | uniq }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $.Release.Name }}-ca
  namespace: {{ quote . }}
  labels:
    {{- include "plugate.labels" $ | nindent 4 }}
  # Tenants' pods mount it, and could not start without it.
  annotations:
    {{- include "plugate.keep" $ | nindent 4 }}
data:
  ca.crt: {{ quote $ca }}
{{- end }}
---
# The authority's certificate is no secret, and every client needs it.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "plugate.metadata" (list . "ca") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ .Release.Name }}-ca]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "plugate.metadata" (list . "ca") | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ .Release.Name }}-ca
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:authenticated
{{- end }}
