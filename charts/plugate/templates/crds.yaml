{{- if .Values.crds.install }}
{{- /* Deleting a CRD deletes all its objects, so neither Helm nor Argo CD may. */}}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Delete=false,Prune=false" }}
{{- range $_, $file := .Files.Glob "files/crds/*.yaml" }}
---
{{ toString $file | fromYaml | merge (dict "metadata" (dict "annotations" $keep)) | toYaml }}
{{- end }}
{{- end }}
