# What every tenant gets. One acceptance here holds for all of them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - review-kit.yaml
  - agents.yaml
