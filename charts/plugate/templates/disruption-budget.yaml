{{- if and .Values.podDisruptionBudget.enabled (or (gt (int .Values.replicas) 1) .Values.shards) -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "plugate.metadata" (list .) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "plugate.labels" . | nindent 6 }}
{{- end }}
