# Standing limits for the namespaces that are labelled so:
#   kubectl label namespace team-a plugins.example.com/tier=production
apiVersion: plugate.dev/v1alpha1
kind: PluginPolicy
metadata:
  name: baseline
spec:
  namespaceSelector:
    matchLabels:
      plugins.example.com/tier: production
  message: Ask the platform team for an exception.
  allow:
    sources: [git.example.com/acme, "npm:@acme"]
    mcpHosts: ["*.example.com"]
  forbid:
    kinds: [unknown]
    unpinned: true
    hiddenCharacters: true
    follow: true
    executableReview: true
    harnessExtras: true
