# The image, with its tag or digest. Build it from the repository's Dockerfile.
# By default plugate:VERSION, which you load into a local cluster's nodes, as `kind load docker-image` does.
image: ""
imagePullSecrets: []

# Pods for each shard. One writes, and all serve. More than one needs storage.bucket.
replicas: 1
# Each name adds a Deployment for the objects labelled plugate.dev/shard=NAME. Needs storage.bucket.
shards: []
# Watch only these namespaces, which must exist, and hold rights to Secrets in no other. Empty means all.
namespaces: []

# More flags for `plugate operator`, such as --allow-host=git.corp.example.
args: []
# As in a container: RUST_LOG, SSL_CERT_FILE, AWS_REGION and the like.
env: []
# For the files that flags and variables name.
volumes: []
volumeMounts: []

storage:
  # s3://, gs:// or az://, then BUCKET[/PREFIX]. Without it, the store is a folder on a volume.
  bucket: ""
  # A Secret of the bucket's environment variables, such as AWS_ACCESS_KEY_ID. Workload identity needs none.
  secretName: ""
  # A PersistentVolumeClaim for the folder. Without one, the chart makes one, which stays after an uninstall.
  claimName: ""
  # Of the claim that the chart makes. Empty means 10Gi.
  size: ""
  # Empty means the cluster's default class.
  className: ""
  # The limit of /tmp, which holds downloads and a bucket's working copy.
  scratchSize: 8Gi

# With neither secretName nor certManager, the chart makes an authority and a certificate once, and keeps them.
# That needs a Helm that can read the cluster: under `helm template` and Argo CD, set one of the two.
tls:
  # A kubernetes.io/tls Secret for RELEASE.NAMESPACE.svc.
  secretName: ""
  certManager:
    enabled: false
    # Such as {kind: ClusterIssuer, name: corp}. Empty makes an authority for this release.
    issuerRef: {}
  # More names for the certificate. The host of advertiseUrl is always among them.
  dnsNames: []
  # With secretName or certManager: the authority's PEM certificate, to publish as the ConfigMap RELEASE-ca.
  ca: ""
  # Namespaces that get a copy of that ConfigMap for their pods, besides those of `namespaces`.
  caNamespaces: []

# How clients reach the server, if not as https://RELEASE.NAMESPACE.svc:9090. It starts the URLs in status.
advertiseUrl: ""

service:
  type: ClusterIP
  annotations: {}

serviceAccount:
  # For a cloud's workload identity.
  annotations: {}

crds:
  # They are upgraded with the chart and stay after an uninstall. Only one release in a cluster may own them.
  install: true

tenantRoles:
  # Add PluginInstalls and PluginSets to the cluster's roles view, edit and admin.
  enabled: true

admissionPolicy:
  # Setting acceptInventory then needs the verb `accept`, which the ClusterRole plugate-acceptor gives.
  # It holds for the whole cluster, so enable it in one release.
  enabled: false

# Each list is as in a NetworkPolicy.
networkPolicy:
  enabled: true
  # Who may reach the server: every pod, and nothing outside the cluster.
  clients:
    - namespaceSelector: {}
  # Who may read /metrics, which needs no token and names tenants' plugins. Empty means nobody.
  scrapers: []
  # Empty leaves it open. Otherwise admit DNS, the API server, the plugins' sources and the bucket.
  egress: []

# Made when there is more than one pod.
podDisruptionBudget:
  enabled: true

# These two need the Prometheus Operator. The labels are those by which your Prometheus picks them.
serviceMonitor:
  enabled: false
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

resources:
  requests: {cpu: 100m, memory: 128Mi}
  # Room for several tenants' plugins at the largest size that the default limits allow.
  limits: {memory: 4Gi}

# Set one to null where the cluster assigns it, as OpenShift does.
podSecurityContext:
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532

podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
