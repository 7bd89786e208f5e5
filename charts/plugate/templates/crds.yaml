{{- if .Values.crds.install }}
{{- range $_, $file := .Files.Glob "resources/*.yaml" }}
---
{{ toString $file | fromYaml | merge (dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep"))) | toYaml }}
{{- end }}
{{- end }}
