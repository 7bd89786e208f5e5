# A server of the MCP Registry, as a plugin with that one tool. `plugate search mcp` lists the names.
apiVersion: plugate.dev/v1alpha1
kind: PluginInstall
metadata:
  name: notes
spec:
  source:
    mcpRegistry: com.example/notes
