# One Application for each folder below tenants/, in a repository that is laid out like examples/flux.
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: plugins
  namespace: argocd
spec:
  sourceRepos:
    - https://git.example.com/acme/fleet.git
  destinations:
    - server: https://kubernetes.default.svc
      namespace: team-*
  # With no clusterResourceWhitelist, a tenant's folder cannot hold a PluginPolicy or a Namespace.
  namespaceResourceWhitelist:
    - {group: plugate.dev, kind: PluginInstall}
    - {group: plugate.dev, kind: PluginSet}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: plugins
  namespace: argocd
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - git:
        repoURL: https://git.example.com/acme/fleet.git
        revision: main
        directories:
          - path: tenants/*
  template:
    metadata:
      name: "plugins-{{.path.basename}}"
    spec:
      project: plugins
      source:
        repoURL: https://git.example.com/acme/fleet.git
        targetRevision: main
        path: "{{.path.path}}"
      destination:
        server: https://kubernetes.default.svc
        namespace: "{{.path.basename}}"
      syncPolicy:
        # Without prune, a plugin that is removed from git stays served.
        automated: {prune: true, selfHeal: true}
