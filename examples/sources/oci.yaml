# An artifact from `flux push artifact` or `oras push`, or an image that holds only the plugin.
#   kubectl create secret docker-registry acme-registry --docker-server=registry.example.com \
#     --docker-username=USER --docker-password=TOKEN
apiVersion: plugate.dev/v1alpha1
kind: PluginInstall
metadata:
  name: review-kit
spec:
  source:
    oci: oci://registry.example.com/acme/review-kit
    secretRef:
      name: acme-registry
  ref: stable
