# A team's rules, from the same repository as its manifests: kubectl apply -k .
# Each Markdown file becomes a skill.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [install.yaml]
configMapGenerator:
  - name: team-rules
    files: [rules/commits.md, rules/migrations.md]
configurations: [name-reference.yaml]
