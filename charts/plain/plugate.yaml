# Generated from charts/plugate by `make crds`.
# It needs crds/, an image and the Secret plugate-tls: see docs/installing.md.
---
apiVersion: v1
kind: Namespace
metadata:
  name: plugate-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: "plugate"
  namespace: "plugate-system"
  labels:
    app.kubernetes.io/name: plugate
    app.kubernetes.io/instance: "plugate"
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: plugate
      app.kubernetes.io/instance: "plugate"
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 9090, protocol: TCP}]
      from:
        - namespaceSelector: {}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "plugate"
  namespace: "plugate-system"
  labels:
    app.kubernetes.io/name: plugate
    app.kubernetes.io/instance: "plugate"
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: "plugate-store"
  namespace: "plugate-system"
  labels:
    app.kubernetes.io/name: plugate
    app.kubernetes.io/instance: "plugate"
  # It may hold the only copy of an accepted plugin whose upstream is gone.
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "plugate"
  labels:
    app.kubernetes.io/name: plugate
    app.kubernetes.io/instance: "plugate"
  annotations:
    plugate.dev/release: "{\"bucket\":\"\",\"namespace\":\"plugate-system\",\"watches\":[]}"
rules:
  - apiGroups: [plugate.dev]
    resources: [pluginpolicies]
    verbs: [get, list, watch]
  # For the sweep, a PluginSet that imports, and a PluginPolicy that selects namespaces by their labels.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  # The artifact server asks who a caller is, and whether they may read the namespace's installs.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - apiGroups: [plugate.dev]
    resources: [plugininstalls, pluginsets]
    verbs: [get, list, watch]
  - apiGroups: [plugate.dev]
    resources: [plugininstalls/status, pluginsets/status]
    verbs: [update]
  # Credentials for private sources, and source.configMap. The watch retries a failed fetch when one changes.
  - apiGroups: [""]
    resources: [secrets, configmaps]
    verbs: [get, list, watch]
  # Only for source.flux.
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [gitrepositories, ocirepositories, buckets, externalartifacts]
    verbs: [get, list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: plugate-view
  labels:
    app.kubernetes.io/name: plugate
    app.kubernetes.io/instance: "plugate"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [plugate.dev]
    resources: [plugininstalls, pluginsets]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: plugate-edit
  labels:
    app.kubernetes.io/name: plugate
    app.kubernetes.io/instance: "plugate"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  # No status, which is the lock, and no "*", which would include the verb accept.
  - apiGroups: [plugate.dev]
    resources: [plugininstalls, pluginsets]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "plugate"
  labels:
    app.kubernetes.io/name: plugate
    app.kubernetes.io/instance: "plugate"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "plugate"
subjects:
  - kind: ServiceAccount
    name: "plugate"
    namespace: "plugate-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "plugate-leader"
  namespace: "plugate-system"
  labels:
    app.kubernetes.io/name: plugate
    app.kubernetes.io/instance: "plugate"
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "plugate-leader"
  namespace: "plugate-system"
  labels:
    app.kubernetes.io/name: plugate
    app.kubernetes.io/instance: "plugate"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: "plugate-leader"
subjects:
  - kind: ServiceAccount
    name: "plugate"
    namespace: "plugate-system"
---
apiVersion: v1
kind: Service
metadata:
  name: "plugate"
  namespace: "plugate-system"
  labels:
    app.kubernetes.io/name: plugate
    app.kubernetes.io/instance: "plugate"
spec:
  type: ClusterIP
  selector:
    app.kubernetes.io/name: plugate
    app.kubernetes.io/instance: "plugate"
  ports:
    - {name: https, port: 9090, targetPort: https}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "plugate"
  namespace: "plugate-system"
  labels:
    app.kubernetes.io/name: plugate
    app.kubernetes.io/instance: "plugate"
spec:
  replicas: 1
  strategy:
    # The volume belongs to one pod at a time.
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/component: operator
      app.kubernetes.io/instance: plugate
      app.kubernetes.io/name: plugate
  template:
    metadata:
      labels:
        app.kubernetes.io/component: operator
        app.kubernetes.io/instance: plugate
        app.kubernetes.io/name: plugate
    spec:
      serviceAccountName: "plugate"
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
        fsGroupChangePolicy: OnRootMismatch
        fsGroup: 65532
        runAsGroup: 65532
        runAsUser: 65532
      containers:
        - name: operator
          image: "plugate"
          args:
            - operator
            - "--storage=/data/store"
            - --listen=0.0.0.0:9090
            - --metrics-listen=0.0.0.0:8080
            - "--advertise-url=https://plugate.plugate-system.svc:9090"
            - --tls-cert=/tls/tls.crt
            - --tls-key=/tls/tls.key
            - --leader-elect
            - --log-format=json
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
          resources:
            limits:
              memory: 4Gi
            requests:
              cpu: 100m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: store, mountPath: /data}
            - {name: tls, mountPath: /tls, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: store
          persistentVolumeClaim: {claimName: "plugate-store"}
        - name: tls
          secret: {secretName: "plugate-tls"}
        - name: scratch
          emptyDir: {sizeLimit: 8Gi}
