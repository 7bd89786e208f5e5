# No image is published. Build one from the repository's Dockerfile, and name it here.
image: ""

# More flags for `plugate operator`, such as --allow-host=git.corp.example.
args: []

crds:
  # They are upgraded with the chart and stay after an uninstall: deleting a CRD deletes all its objects.
  install: true

tls:
  # A kubernetes.io/tls Secret for the Service's name. Without one, the chart makes a certificate authority and
  # a certificate, and keeps both across upgrades.
  secretName: ""

storage:
  # A PersistentVolumeClaim for the store. Without one, a new pod fetches every plugin again, and a plugin whose
  # upstream is gone cannot be served until it is back.
  claimName: ""

resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 2Gi}
