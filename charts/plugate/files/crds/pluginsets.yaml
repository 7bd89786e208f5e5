# Generated from operator/api by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pluginsets.plugate.dev
spec:
  group: plugate.dev
  names:
    categories:
    - plugate
    kind: PluginSet
    plural: pluginsets
    shortNames:
    - pset
    singular: pluginset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.summary.members
      name: Members
      type: integer
    - jsonPath: .status.summary.heldBack
      name: Held back
      type: integer
    - jsonPath: .status.summary.revision
      name: Revision
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          Accepted plugins, of this namespace and of those that share theirs, which
          `plugate sync` delivers to agents as one.
        properties:
          spec:
            description: >-
              The installs to deliver together. Where two hold plugins of one name, the one
              picked first is delivered.
            properties:
              imports:
                description: |-
                  PluginInstalls of other namespaces, whose spec.shareWith selects this one. An entry with no name and no
                  selector picks all that its namespace offers.
                items:
                  properties:
                    mcpMode:
                      description: For these installs, in the place of spec.mcpMode.
                      enum:
                      - Direct
                      - Proxy
                      - null
                      nullable: true
                      type: string
                    name:
                      description: The name of one PluginInstall.
                      maxLength: 253
                      nullable: true
                      type: string
                    namespace:
                      description: The namespace that offers the installs.
                      maxLength: 63
                      minLength: 1
                      type: string
                    parts:
                      description: |-
                        Takes only these parts of each plugin: a kind such as skill, command, agent, mcp or hook, or one part
                        such as mcp:docs. Without it, the whole plugin is taken.
                      items:
                        maxLength: 253
                        type: string
                      maxItems: 200
                      minItems: 1
                      nullable: true
                      type: array
                    selector:
                      description: Picks PluginInstalls by their labels. With a name as well, both must match.
                      nullable: true
                      properties:
                        matchExpressions:
                          description: >-
                            matchExpressions is a list of label selector requirements. The requirements are
                            ANDed.
                          items:
                            description: >-
                              A label selector requirement is a selector that contains values, a key, and an
                              operator that relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector applies to.
                                type: string
                              operator:
                                description: >-
                                  operator represents a key's relationship to a set of values. Valid operators
                                  are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: >-
                                  values is an array of string values. If the operator is In or NotIn, the values
                                  array must be non-empty. If the operator is Exists or DoesNotExist, the values
                                  array must be empty. This array is replaced during a strategic merge patch.
                                items:
                                  type: string
                                type: array
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: >-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the
                            matchLabels map is equivalent to an element of matchExpressions, whose key field is
                            "key", the operator is "In", and the values array contains only "value". The
                            requirements are ANDed.
                          type: object
                      type: object
                  required:
                  - namespace
                  type: object
                maxItems: 500
                type: array
              installs:
                description: >-
                  PluginInstalls of this namespace. An entry with no name and no selector picks
                  them all.
                items:
                  properties:
                    mcpMode:
                      description: For these installs, in the place of spec.mcpMode.
                      enum:
                      - Direct
                      - Proxy
                      - null
                      nullable: true
                      type: string
                    name:
                      description: The name of one PluginInstall.
                      maxLength: 253
                      nullable: true
                      type: string
                    parts:
                      description: |-
                        Takes only these parts of each plugin: a kind such as skill, command, agent, mcp or hook, or one part
                        such as mcp:docs. Without it, the whole plugin is taken.
                      items:
                        maxLength: 253
                        type: string
                      maxItems: 200
                      minItems: 1
                      nullable: true
                      type: array
                    selector:
                      description: Picks PluginInstalls by their labels. With a name as well, both must match.
                      nullable: true
                      properties:
                        matchExpressions:
                          description: >-
                            matchExpressions is a list of label selector requirements. The requirements are
                            ANDed.
                          items:
                            description: >-
                              A label selector requirement is a selector that contains values, a key, and an
                              operator that relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector applies to.
                                type: string
                              operator:
                                description: >-
                                  operator represents a key's relationship to a set of values. Valid operators
                                  are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: >-
                                  values is an array of string values. If the operator is In or NotIn, the values
                                  array must be non-empty. If the operator is Exists or DoesNotExist, the values
                                  array must be empty. This array is replaced during a strategic merge patch.
                                items:
                                  type: string
                                type: array
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: >-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the
                            matchLabels map is equivalent to an element of matchExpressions, whose key field is
                            "key", the operator is "In", and the values array contains only "value". The
                            requirements are ANDed.
                          type: object
                      type: object
                  type: object
                maxItems: 500
                type: array
              mcpMode:
                description: |-
                  How agents reach the members' MCP servers. Direct, the default: each client starts them itself. Proxy:
                  through `plugate gateway`, which alone gets their secrets. With an install's guardedServers, its servers
                  that hold secrets go that way in either mode.
                enum:
                - Direct
                - Proxy
                - null
                nullable: true
                type: string
            type: object
          status:
            description: >-
              A report. What is served is worked out anew for every request, and never waits
              for it.
            nullable: true
            properties:
              conditions:
                description: Ready once the set is served, whatever is held back.
                items:
                  properties:
                    lastTransitionTime:
                      description: When its status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause and the mend.
                      type: string
                    observedGeneration:
                      description: The generation of the spec that it describes.
                      format: int64
                      type: integer
                    reason:
                      description: Why, in a stable word.
                      enum:
                      - Installed
                      - Delivered
                      - Published
                      - PublishFailed
                      - UpdateAvailable
                      - InventoryNotAccepted
                      - InventoryChanged
                      - InvalidPlugin
                      - InvalidSpec
                      - LimitExceeded
                      - PolicyDenied
                      - ToolClash
                      - Suspended
                      - Progressing
                      - FetchFailed
                      - RevisionUnavailable
                      - StorageFailed
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: What the condition is about.
                      enum:
                      - Ready
                      - Stalled
                      - Reconciling
                      - UpdateAvailable
                      - Published
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - observedGeneration
                  - reason
                  - status
                  - type
                  type: object
                type: array
              gatewaySecrets:
                description: The names of those that must be set where `plugate gateway` runs; the first 100.
                items:
                  type: string
                type: array
              heldBack:
                description: The installs that are picked and not delivered; the first 40.
                items:
                  description: An install that the set picks and does not deliver.
                  properties:
                    install:
                      description: NAMESPACE/NAME of the PluginInstall.
                      type: string
                    message:
                      description: The cause and the mend.
                      type: string
                    reason:
                      description: Why, in a stable word.
                      type: string
                  required:
                  - install
                  - message
                  - reason
                  type: object
                type: array
              images:
                description: >-
                  The set as OCI images, if the operator publishes them. The condition Published
                  says whether they are current.
                items:
                  properties:
                    image:
                      description: Its reference, with tag and digest. Mount it at /plugins.
                      type: string
                    revision:
                      description: The revision of the set that it holds.
                      pattern: ^sha256:[0-9a-f]{64}$
                      type: string
                    target:
                      description: The kind of client that it is for.
                      enum:
                      - claude-code
                      - oz0
                      - codex
                      - hermes
                      - zcode
                      - agent-plugin
                      type: string
                  required:
                  - image
                  - revision
                  - target
                  type: object
                type: array
              members:
                description: The installs that are delivered; the first 150.
                items:
                  properties:
                    install:
                      description: NAMESPACE/NAME of the PluginInstall.
                      type: string
                    inventory:
                      description: The accepted inventory.
                      pattern: ^sha256:[0-9a-f]{64}$
                      type: string
                    plugin:
                      description: The plugin's own name.
                      type: string
                    proxied:
                      description: Its MCP servers that agents reach through `plugate gateway`; the first 8.
                      items:
                        type: string
                      type: array
                    revision:
                      description: The installed revision.
                      type: string
                    targets:
                      description: The targets that the install builds, and so the ones that it is delivered to.
                      items:
                        enum:
                        - claude-code
                        - oz0
                        - codex
                        - hermes
                        - zcode
                        - agent-plugin
                        type: string
                      type: array
                  required:
                  - install
                  - inventory
                  - plugin
                  - revision
                  - targets
                  type: object
                type: array
              observedGeneration:
                description: The last generation of the spec that was resolved; -1 before the first.
                format: int64
                type: integer
              revision:
                description: Changes whenever a member comes, goes or changes.
                nullable: true
                pattern: ^sha256:[0-9a-f]{64}$
                type: string
              secrets:
                description: The names of the secrets that must be set where the agents run; the first 100.
                items:
                  type: string
                type: array
              summary:
                description: What `kubectl get` prints. Its counts are whole where the lists are cut.
                nullable: true
                properties:
                  heldBack:
                    description: How many are held back.
                    format: int64
                    type: integer
                  members:
                    description: How many installs are delivered.
                    format: int64
                    type: integer
                  revision:
                    description: The revision, shortened.
                    type: string
                required:
                - heldBack
                - members
                - revision
                type: object
              url:
                description: >-
                  Where the set is served. TARGET/index.json and TARGET/marketplace.json are
                  below it.
                nullable: true
                type: string
            required:
            - observedGeneration
            type: object
            default:
              observedGeneration: -1
        required:
        - spec
        title: PluginSet
        type: object
    served: true
    storage: true
    subresources:
      status: {}
