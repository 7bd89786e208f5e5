{{- if not .Values.tls.secretName }}
{{- $name := printf "%s-tls" .Release.Name }}
{{- $data := (lookup "v1" "Secret" .Release.Namespace $name).data }}
{{- if not $data }}
{{- $host := printf "%s.%s.svc" .Release.Name .Release.Namespace }}
{{- $authority := genCA "plugate" 3650 }}
{{- $pair := genSignedCert $host (list "127.0.0.1") (list $host (printf "%s.cluster.local" $host) "localhost") 3650 $authority }}
{{- $data = dict "ca.crt" (b64enc $authority.Cert) "tls.crt" (b64enc $pair.Cert) "tls.key" (b64enc $pair.Key) }}
{{- end }}
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  name: {{ $name }}
data: {{ toJson $data }}
{{- end }}
