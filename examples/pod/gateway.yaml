# Claude Code with the plugin `signer`, whose server and key live in another container.
# It needs all that pod.yaml does, an accepted PluginInstall `signer` of ../plugins/signer, and this Secret:
#   kubectl create secret generic releaser --from-literal=token="$(openssl rand -hex 32)" --from-file=signing-key
apiVersion: plugate.dev/v1alpha1
kind: PluginSet
metadata:
  name: releasers
spec:
  mcpMode: Proxy
  installs:
    - name: signer
---
apiVersion: v1
kind: Pod
metadata:
  name: releaser
spec:
  serviceAccountName: plugin-reader
  automountServiceAccountToken: false
  # Three users and no shareProcessNamespace: only sync writes the plugins, and only the gateway has their secrets.
  securityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
  initContainers:
    - name: first-sync
      image: &image registry.example.com/plugate:0.1.0
      args:
        - sync
        - releasers
        - --namespace=$(NAMESPACE)
        - --dir=/plugins
        - --url=https://plugate.plugate-system.svc:9090
        - --token-file=/var/run/plugate/token
        - --ca-file=/var/run/plugate/ca.crt
      env: &env
        - name: NAMESPACE
          valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
      volumeMounts: &mounts
        - {name: plugins, mountPath: /plugins}
        - {name: plugate, mountPath: /var/run/plugate, readOnly: true}
      securityContext: &syncing
        runAsUser: 65532
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
    - name: sync
      image: *image
      restartPolicy: Always
      args:
        - sync
        - releasers
        - --namespace=$(NAMESPACE)
        - --dir=/plugins
        - --url=https://plugate.plugate-system.svc:9090
        - --token-file=/var/run/plugate/token
        - --ca-file=/var/run/plugate/ca.crt
        - --watch
        - --max-stale=1h
      env: *env
      volumeMounts: *mounts
      securityContext: *syncing
    # Its image is plugate's binary on top of what the servers need: here python3, and bash for the probe.
    # It shares no writable volume with the agent. The servers' sandbox needs Landlock on the node.
    - name: gateway
      image: registry.example.com/your-plugate-with-python:0.1.0
      restartPolicy: Always
      command: [plugate]
      args:
        - gateway
        - --dir=/plugins
        - --token-file=/var/run/gateway/token
        - --state-dir=/var/lib/gateway
        - --only-proxied
      env:
        - name: SIGNING_KEY
          valueFrom: {secretKeyRef: {name: releaser, key: signing-key}}
      # It listens on loopback, which the kubelet's own probes cannot reach.
      startupProbe:
        exec: {command: [bash, -c, ": < /dev/tcp/127.0.0.1/7391"]}
        periodSeconds: 1
        failureThreshold: 60
      volumeMounts:
        - {name: plugins, mountPath: /plugins, readOnly: true}
        - {name: gateway-token, mountPath: /var/run/gateway, readOnly: true}
        - {name: gateway-state, mountPath: /var/lib/gateway}
        - {name: gateway-tmp, mountPath: /tmp}
      securityContext:
        runAsUser: 65531
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
  containers:
    - name: agent
      image: registry.example.com/your-claude-code:1.0.0
      env:
        - {name: HOME, value: /home/agent}
        - name: PLUGATE_GATEWAY_TOKEN
          valueFrom: {secretKeyRef: {name: releaser, key: token}}
      volumeMounts:
        - {name: plugins, mountPath: /plugins, readOnly: true}
        - {name: plugins, mountPath: /etc/claude-code, subPath: etc/claude-code, readOnly: true}
        - {name: home, mountPath: /home/agent}
        - {name: tmp, mountPath: /tmp}
      securityContext:
        runAsUser: 65530
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
  volumes:
    - {name: plugins, emptyDir: {}}
    - {name: home, emptyDir: {}}
    - {name: tmp, emptyDir: {}}
    - {name: gateway-tmp, emptyDir: {}}
    # With a persistent volume here, the snapshots of tools outlive the pod too.
    - {name: gateway-state, emptyDir: {}}
    - name: gateway-token
      secret: {secretName: releaser, items: [{key: token, path: token}]}
    - name: plugate
      projected:
        sources:
          - serviceAccountToken: {audience: plugate, path: token, expirationSeconds: 3600}
          - configMap: {name: plugate-ca}
