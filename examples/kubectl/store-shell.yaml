# A shell and tar on the operator's volume, since its own image has neither. docs/operating.md has the steps.
apiVersion: v1
kind: Pod
metadata:
  name: store-shell
  namespace: plugate-system
spec:
  automountServiceAccountToken: false
  terminationGracePeriodSeconds: 1
  securityContext:
    # As the chart's podSecurityContext: only that user can enter the store.
    runAsUser: 65532
    runAsGroup: 65532
    fsGroup: 65532
    fsGroupChangePolicy: OnRootMismatch
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: shell
      image: busybox:stable
      command: [sleep, 1d]
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: store, mountPath: /data}
  volumes:
    - name: store
      persistentVolumeClaim: {claimName: plugate-store}
