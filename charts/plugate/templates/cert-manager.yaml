{{- if .Values.tls.certManager.enabled }}
{{- $issuer := .Values.tls.certManager.issuerRef }}
{{- if not $issuer }}
{{- $issuer = dict "kind" "Issuer" "name" (printf "%s-authority" .Release.Name) }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "plugate.metadata" (list . "self-signed") | nindent 2 }}
spec:
  selfSigned: {}
---
# An authority that outlives the server's certificates, so that a renewal changes nothing for clients.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "plugate.metadata" (list . "authority") | nindent 2 }}
spec:
  isCA: true
  commonName: plugate
  duration: 87600h0m0s
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  secretName: {{ $issuer.name }}
  issuerRef: {kind: Issuer, name: {{ .Release.Name }}-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "plugate.metadata" (list . "authority") | nindent 2 }}
spec:
  ca: {secretName: {{ $issuer.name }}}
{{- end }}
{{- $names := include "plugate.names" . | fromJson }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "plugate.metadata" (list .) | nindent 2 }}
spec:
  dnsNames: {{ toJson $names.dns }}
  {{- with $names.ip }}
  ipAddresses: {{ toJson . }}
  {{- end }}
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, size: 256}
  secretName: {{ include "plugate.tlsSecret" . }}
  issuerRef: {{ toJson $issuer }}
{{- end }}
