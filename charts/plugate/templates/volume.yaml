{{- if not (or .Values.storage.bucket .Values.storage.claimName) -}}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "plugate.metadata" (list . "store") | nindent 2 }}
  # It may hold the only copy of an accepted plugin whose upstream is gone.
  annotations:
    {{- include "plugate.keep" . | nindent 4 }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.storage.className }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ .Values.storage.size | default "10Gi" }}}
{{- end }}
