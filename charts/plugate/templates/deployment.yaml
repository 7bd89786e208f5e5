{{- $v := .Values }}
{{- range $shard := prepend ($v.shards | default list) "" }}
{{- $component := empty $shard | ternary "operator" (printf "shard-%s" $shard) }}
{{- $labels := include "plugate.labels" $ | fromYaml | merge (dict "app.kubernetes.io/component" $component) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "plugate.metadata" (list $ $shard | compact) | nindent 2 }}
spec:
  replicas: {{ int $v.replicas }}
  strategy:
    {{- if $v.storage.bucket }}
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- else }}
    # The volume belongs to one pod at a time.
    type: Recreate
    {{- end }}
  selector:
    matchLabels:
      {{- toYaml $labels | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (dict) $labels ($v.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with $v.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: {{ quote $.Release.Name }}
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
        fsGroupChangePolicy: OnRootMismatch
        {{- with $v.podSecurityContext }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- range $field, $value := pick $v "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{ $field }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      {{- if gt (int $v.replicas) 1 }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {{ toJson $labels }}}
        {{- end }}
      {{- end }}
      containers:
        - name: operator
          image: {{ $v.image | default (print "plugate:" $.Chart.AppVersion) | quote }}
          args:
            - operator
            - {{ printf "--storage=%s" ($v.storage.bucket | default "/data/store") | quote }}
            - --listen=0.0.0.0:9090
            - --metrics-listen=0.0.0.0:8080
            - {{ printf "--advertise-url=%s" (include "plugate.url" $) | quote }}
            - --tls-cert=/tls/tls.crt
            - --tls-key=/tls/tls.key
            - --leader-elect
            {{- if not (toJson $v.args | contains "\"--log-format") }}
            - --log-format=json
            {{- end }}
            {{- with $shard }}
            - --shard={{ . }}
            {{- end }}
            {{- range $v.namespaces }}
            - --namespace={{ . }}
            {{- end }}
            {{- range $v.args }}
            - {{ quote . }}
            {{- end }}
          {{- with $v.env }}
          env: {{ toJson . }}
          {{- end }}
          {{- with $v.storage.secretName }}
          envFrom:
            - secretRef: {name: {{ quote . }}}
          {{- end }}
          ports:
            - {name: https, containerPort: 9090}
            - {name: metrics, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
            periodSeconds: 5
          {{- if $v.storage.bucket }}
          # Keeps serving until every node has stopped sending requests here.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          {{- end }}
          {{- with $v.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            {{- if not $v.storage.bucket }}
            - {name: store, mountPath: /data}
            {{- end }}
            - {name: tls, mountPath: /tls, readOnly: true}
            - {name: scratch, mountPath: /tmp}
            {{- range $v.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        {{- if not $v.storage.bucket }}
        - name: store
          persistentVolumeClaim: {claimName: {{ $v.storage.claimName | default (printf "%s-store" $.Release.Name) | quote }}}
        {{- end }}
        - name: tls
          secret: {secretName: {{ include "plugate.tlsSecret" $ | quote }}}
        - name: scratch
          emptyDir: {sizeLimit: {{ $v.storage.scratchSize }}}
        {{- range $v.volumes }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
