# The platform team's part. Put it where `flux bootstrap` looks, or apply it with `kubectl apply -k`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - fleet.yaml
  - team-a.yaml
  - team-b.yaml
