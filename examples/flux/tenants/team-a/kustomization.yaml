apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: team-a
resources:
  - ../../base
patches:
  # Targets are no part of the inventory, so the base's acceptance still holds.
  - target: {kind: PluginInstall}
    patch: |
      - {op: add, path: /spec/targets, value: [claude-code, codex]}
