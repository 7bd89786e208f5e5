{{- $labels := dict "app.kubernetes.io/name" "plugate" "app.kubernetes.io/instance" .Release.Name | toJson }}
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels: {{ $labels }}
spec:
  selector: {{ $labels }}
  ports:
    - {name: https, port: 9090, targetPort: https}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: {{ $labels }}
spec:
  # There is no leader election, so two may never run at once.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{ $labels }}
  template:
    metadata:
      labels: {{ $labels }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: {{ required "set image to one that you built from the Dockerfile" .Values.image | quote }}
          args:
            - operator
            - --storage=/data/store
            - --listen=0.0.0.0:9090
            - --advertise-url=https://{{ .Release.Name }}.{{ .Release.Namespace }}.svc:9090
            - --tls-cert=/tls/tls.crt
            - --tls-key=/tls/tls.key
            {{- range .Values.args }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: https, containerPort: 9090}
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tls, mountPath: /tls, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: data
          {{- with .Values.storage.claimName }}
          persistentVolumeClaim: {claimName: {{ quote . }}}
          {{- else }}
          emptyDir: {}
          {{- end }}
        - name: tls
          secret: {secretName: {{ .Values.tls.secretName | default (printf "%s-tls" .Release.Name) | quote }}}
        # Downloads are unpacked here.
        - {name: tmp, emptyDir: {sizeLimit: 8Gi}}
