{{- with .Values.networkPolicy }}
{{- if .enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "plugate.metadata" (list $) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "plugate.labels" $ | nindent 6 }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  {{- /* A rule with an empty `from` admits everybody, so an empty list gets no rule. */}}
  {{- if or .clients .scrapers }}
  ingress:
    {{- range $port, $peers := dict "9090" .clients "8080" .scrapers }}
    {{- if $peers }}
    - ports: [{port: {{ $port }}, protocol: TCP}]
      from:
        {{- toYaml $peers | nindent 8 }}
    {{- end }}
    {{- end }}
  {{- end }}
  {{- with .egress }}
  egress:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
