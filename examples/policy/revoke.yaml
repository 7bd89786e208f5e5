# Takes a plugin from every namespace and every watching sidecar. Deleting it brings the plugin back.
apiVersion: plugate.dev/v1alpha1
kind: PluginPolicy
metadata:
  name: revoke-review-kit
spec:
  message: Its publisher's account was taken over.
  revoke:
    plugins: [review-kit]
    sources: [git.example.com/acme/review-kit]
