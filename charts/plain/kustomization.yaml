# The chart with its default values, for kubectl and Kustomize. docs/installing.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - plugate.yaml
