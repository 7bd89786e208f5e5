apiVersion: v1
kind: Service
metadata:
  {{- include "plugate.metadata" (list .) | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "plugate.labels" . | nindent 4 }}
  ports:
    - {name: https, port: 9090, targetPort: https}
