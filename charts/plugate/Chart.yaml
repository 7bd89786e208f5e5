apiVersion: v2
name: plugate
description: Serves AI-agent plugins only after all that they would run is accepted
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [agents, gitops, mcp, plugins, security]
