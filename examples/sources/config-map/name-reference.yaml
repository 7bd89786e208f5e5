# Kustomize ends the ConfigMap's name with a hash. This makes it write that name into the install.
nameReference:
  - kind: ConfigMap
    fieldSpecs:
      - kind: PluginInstall
        path: spec/source/configMap
