# A package of a private registry: the newest release in the range that is seven days old.
# Without the URL, `npm: "@private/review-kit"` is read from the operator's --npm-registry.
#   kubectl create secret generic acme-npm --from-literal=bearerToken=TOKEN
apiVersion: plugate.dev/v1alpha1
kind: PluginInstall
metadata:
  name: review-kit
spec:
  source:
    npm: https://npm.example.com/@private/review-kit
    secretRef:
      name: acme-npm
  ref: ^1.0.0
