# Claude Code with the plugins of the set `reviewers`, and with no others.
# It needs ../kubectl/reader.yaml, and a ConfigMap `plugate-ca` whose ca.crt signed the operator's certificate.
# The chart puts one in each namespace of its value tls.caNamespaces.
apiVersion: plugate.dev/v1alpha1
kind: PluginSet
metadata:
  name: reviewers
spec:
  installs:
    - name: review-kit
---
apiVersion: v1
kind: Pod
metadata:
  name: reviewer
spec:
  serviceAccountName: plugin-reader
  automountServiceAccountToken: false
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    seccompProfile: {type: RuntimeDefault}
  initContainers:
    # The agent starts only once the set is there.
    - name: first-sync
      image: &image registry.example.com/plugate:0.1.0
      args:
        - sync
        - reviewers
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
      securityContext: &confined
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
    # A sidecar, which follows the set for as long as the agent runs.
    - name: sync
      image: *image
      restartPolicy: Always
      args:
        - sync
        - reviewers
        - --namespace=$(NAMESPACE)
        - --dir=/plugins
        - --url=https://plugate.plugate-system.svc:9090
        - --token-file=/var/run/plugate/token
        - --ca-file=/var/run/plugate/ca.crt
        - --watch
        - --max-stale=1h
      env: *env
      volumeMounts: *mounts
      securityContext: *confined
  containers:
    # The plugins' secrets belong in this container's environment. It never sees the token.
    - name: agent
      image: registry.example.com/your-claude-code:1.0.0
      env:
        - {name: HOME, value: /home/agent}
      volumeMounts:
        - {name: plugins, mountPath: /plugins, readOnly: true}
        - {name: plugins, mountPath: /etc/claude-code, subPath: etc/claude-code, readOnly: true}
        - {name: home, mountPath: /home/agent}
        - {name: tmp, mountPath: /tmp}
      securityContext: *confined
  volumes:
    - {name: plugins, emptyDir: {}}
    - {name: home, emptyDir: {}}
    - {name: tmp, emptyDir: {}}
    - name: plugate
      projected:
        sources:
          - serviceAccountToken: {audience: plugate, path: token, expirationSeconds: 3600}
          - configMap: {name: plugate-ca}
