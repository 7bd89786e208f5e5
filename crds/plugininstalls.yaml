# Generated from operator/api by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: plugininstalls.plugate.dev
spec:
  group: plugate.dev
  names:
    categories:
    - plugate
    kind: PluginInstall
    plural: plugininstalls
    shortNames:
    - pin
    singular: plugininstall
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.summary.revision
      name: Revision
      type: string
    - jsonPath: .status.summary.inventory
      name: Inventory
      type: string
    - jsonPath: .status.installed.revision
      name: Served
      priority: 1
      type: string
    - jsonPath: .status.candidate.inventory.digest
      name: Candidate
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          An AI-agent plugin, which is served only while the digest of all that it would
          run is the accepted one.
        properties:
          spec:
            description: The plugin to install, and the inventory that was accepted for it.
            properties:
              acceptInventory:
                description: |-
                  The digest of the inventory that was reviewed, from status.candidate or `plugate preview`. Nothing is
                  served without it, and removing it withdraws the plugin at once.
                maxLength: 128
                nullable: true
                type: string
                x-kubernetes-validations:
                - message: "give the whole digest, sha256: and 64 hex digits, from status.candidate.inventory.digest; the INVENTORY column shortens it"
                  rule: self == '' || self.matches('^sha256:[0-9a-fA-F]{64}$')
              guardedServers:
                description: |-
                  Gives sessions that an outside event started the servers that hold secrets, each in a sandbox of its
                  own. It needs harnessExtras, and is an item of the inventory.
                type: boolean
              harnessExtras:
                description: |-
                  Lets the plugin's hooks see every harness session on Orchestrator Zero, and its agents start its
                  servers themselves. It is an item of the inventory.
                type: boolean
              interval:
                description: >-
                  How often the source is asked for a newer revision, such as 30s or 1h. The
                  default is 10m.
                maxLength: 32
                nullable: true
                type: string
                x-kubernetes-validations:
                - message: interval is a duration of at least 1s in the units s, m and h, such as 10m
                  rule: >-
                    self.matches('^([0-9]{1,5}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >=
                    duration('1s')
              overlay:
                description: |-
                  The fields of an oz0-plugin.yaml overlay (name, version, description, import, requires, skip, tools,
                  agents, hooks), laid over the plugin's own: maps merge, scalars replace, and skip and approvals unite.
                  An entry of skip, such as mcp:jira or hook:Stop, must match a part of the plugin.
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-preserve-unknown-fields: true
              pins:
                additionalProperties:
                  type: string
                description: |-
                  What floats in the plugin or its marketplace entry, and what that is locked to, such as
                  "npm:@acme/notes@^1": "1.4.0". With the ref, it lets a rebuilt cluster reach the same inventory. Copy it
                  from status.candidate.pins.
                maxProperties: 300
                type: object
              ref:
                description: |-
                  For git: a branch, a tag, a whole commit ID, or NAME@COMMIT, which installs that commit and watches
                  NAME for updates; by default the remote's HEAD. For oci: a tag, a digest or TAG@DIGEST. For npm: a
                  version, a range, a tag or RANGE@VERSION. For mcpRegistry: a version. For the others: the sha256 digest
                  of the content. A bare name is resolved once.
                maxLength: 512
                nullable: true
                type: string
              review:
                description: |-
                  All, the default, makes every change to a prompt need a new acceptance. Executable lets prompts change
                  as long as nothing of the plugin runs locally.
                enum:
                - All
                - Executable
                - null
                nullable: true
                type: string
              shareWith:
                description: |-
                  Selects, by their labels, the namespaces whose PluginSets may import this install; {} selects all. It
                  only offers: nothing is delivered to a namespace that does not ask.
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
              source:
                description: Where the plugin is.
                properties:
                  archive:
                    description: The https URL of a zip or a tar.gz.
                    maxLength: 1024
                    nullable: true
                    type: string
                  configMap:
                    description: |-
                      A ConfigMap in this namespace that holds an archive, the files of a small plugin (with __ for / in
                      their keys), or Markdown rules, which become skills.
                    maxLength: 253
                    nullable: true
                    type: string
                  flux:
                    description: A Flux source in this namespace, as KIND/NAME, such as GitRepository/plugins.
                    maxLength: 300
                    nullable: true
                    type: string
                  folder:
                    description: >-
                      A folder below FOLDER_ROOT/NAMESPACE on the operator's disk. It needs the
                      operator's --folder-root.
                    maxLength: 512
                    nullable: true
                    type: string
                  git:
                    description: The URL of a git repository, over https or ssh.
                    maxLength: 1024
                    nullable: true
                    type: string
                  mcpRegistry:
                    description: The name of a server in the MCP Registry, such as io.github.acme/notes.
                    maxLength: 256
                    nullable: true
                    type: string
                  npm:
                    description: |-
                      An npm package, such as @acme/review-kit, or its URL on a private registry. A release must be seven
                      days old.
                    maxLength: 512
                    nullable: true
                    type: string
                  oci:
                    description: An OCI artifact or image, such as ghcr.io/acme/review-kit.
                    maxLength: 512
                    nullable: true
                    type: string
                  path:
                    description: The subfolder that holds the plugin or the marketplace; by default the root.
                    maxLength: 512
                    nullable: true
                    type: string
                  plugin:
                    description: The name of the entry to install from the marketplace at the path.
                    maxLength: 253
                    nullable: true
                    type: string
                  secretRef:
                    description: |-
                      A Secret in this namespace with Flux's key names, such as username and password, bearerToken, identity
                      and known_hosts, .dockerconfigjson or ca.crt. It is sent only to the origin that the source names.
                    nullable: true
                    properties:
                      name:
                        description: The name of the Secret.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                type: object
                x-kubernetes-validations:
                - message: >-
                    set exactly one of source.git, oci, archive, npm, mcpRegistry, configMap,
                    folder and flux
                  rule: "[has(self.git), has(self.oci), has(self.archive), has(self.npm), has(self.mcpRegistry), has(self.configMap), has(self.folder), has(self.flux)].exists_one(set, set)"
                - message: >-
                    source.git is an https:// or ssh:// URL, such as
                    https://github.com/acme/review-kit
                  rule: "!has(self.git) || self.git.matches('^ *(?i)((https?|ssh)://|[a-z0-9._-]+@[^/:]+:)')"
                - message: >-
                    source.git may hold no user or password; put them in a Secret and name it in
                    source.secretRef
                  rule: "!has(self.git) || !self.git.matches('(?i)https?://[^/]*@|://[^/]*:[^/]*@')"
                - message: >-
                    source.flux is KIND/NAME of this namespace, KIND being GitRepository,
                    OCIRepository, Bucket or ExternalArtifact
                  rule: "!has(self.flux) || self.flux.matches('^(GitRepository|OCIRepository|Bucket|ExternalArtifact)/[a-z0-9.-]+$')"
                - message: source.path may not hold '..'; name the folder from the root of the source
                  rule: "!has(self.path) || !self.path.matches('(^|/)[.][.](/|$)')"
              suspend:
                description: >-
                  Fetch and install nothing. What is served stays served for as long as it is
                  accepted.
                type: boolean
              targets:
                description: >-
                  The artifacts to build; by default claude-code. An error for one target refuses
                  the plugin for all.
                items:
                  enum:
                  - claude-code
                  - oz0
                  - codex
                  - hermes
                  - zcode
                  - agent-plugin
                  type: string
                maxItems: 16
                type: array
              updates:
                description: |-
                  Report, the default, shows a newer revision as the candidate and installs nothing. Follow installs it
                  if its inventory is the accepted one.
                enum:
                - Report
                - Follow
                - null
                nullable: true
                type: string
            required:
            - source
            type: object
            x-kubernetes-validations:
            - message: "guardedServers needs harnessExtras: true"
              rule: "!has(self.guardedServers) || !self.guardedServers || has(self.harnessExtras) && self.harnessExtras"
            - message: "updates: Follow cannot move a ref that holds a commit; give the bare branch or tag, or use updates: Report"
              rule: "!has(self.updates) || self.updates != 'Follow' || !has(self.ref) || !self.ref.matches('(^|@)(sha1:|sha256:)?([0-9a-fA-F]{40}|[0-9a-fA-F]{64})$')"
          status:
            description: |-
              What is served, and what was read and is not. Text from the plugin has its control, bidi and invisible
              characters written as escapes. Long lists are cut and say so; `plugate preview` gives them whole.
            nullable: true
            properties:
              candidate:
                description: "What was read and is not installed: a refused revision, or a newer one."
                nullable: true
                properties:
                  changes:
                    description: The items and files that differ from the installed revision.
                    nullable: true
                    properties:
                      files:
                        description: Files, by path. A change of mode counts.
                        properties:
                          added:
                            description: Only in the candidate.
                            items:
                              type: string
                            type: array
                          changed:
                            description: In both, and not the same.
                            items:
                              type: string
                            type: array
                          removed:
                            description: Only in the installed revision.
                            items:
                              type: string
                            type: array
                        type: object
                      items:
                        description: Inventory items, each as its kind and ID.
                        properties:
                          added:
                            description: Only in the candidate.
                            items:
                              type: string
                            type: array
                          changed:
                            description: In both, and not the same.
                            items:
                              type: string
                            type: array
                          removed:
                            description: Only in the installed revision.
                            items:
                              type: string
                            type: array
                        type: object
                    required:
                    - files
                    - items
                    type: object
                  content:
                    description: >-
                      Names the plugin's files in the store. It is absent if they could not be
                      fetched.
                    nullable: true
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  entry:
                    description: Where the marketplace's entry led, if that is outside the marketplace.
                    nullable: true
                    properties:
                      archive:
                        description: The URL of an archive, without its query.
                        nullable: true
                        type: string
                      git:
                        description: The URL of a git repository.
                        nullable: true
                        type: string
                      npm:
                        description: An npm package, or its URL on a private registry.
                        nullable: true
                        type: string
                      revision:
                        description: The commit, version or digest that was taken.
                        type: string
                    required:
                    - revision
                    type: object
                  inventory:
                    description: All that the plugin would run, if it could be read.
                    nullable: true
                    properties:
                      cut:
                        description: >-
                          Set when items were left out of this list or cut short, and says how to see
                          them.
                        nullable: true
                        type: string
                      digest:
                        description: The value for spec.acceptInventory. It covers every item whole, cut here or not.
                        pattern: ^sha256:[0-9a-f]{64}$
                        type: string
                      items:
                        description: One for each way that the plugin runs code, reaches a host or gains permission.
                        items:
                          properties:
                            declaration:
                              description: The declaration as JSON, with a hash in the place of each credential.
                              nullable: true
                              type: string
                            files:
                              description: The plugin's files that it names, each with its digest.
                              items:
                                type: string
                              type: array
                            id:
                              description: Its name, which is unique within the kind.
                              type: string
                            kind:
                              description: What sort of thing it is.
                              enum:
                              - hook
                              - mcp
                              - module
                              - monitor
                              - lsp
                              - shell
                              - unknown
                              - setting
                              - dependency
                              - bin
                              - workflow
                              - option
                              - permission
                              - files
                              type: string
                            packages:
                              description: The packages and images that it starts.
                              items:
                                type: string
                              type: array
                            secrets:
                              description: The names of the secrets that it gets.
                              items:
                                type: string
                              type: array
                            summary:
                              description: What it runs, reaches or grants, in one line.
                              type: string
                            unpinned:
                              description: >-
                                It downloads code that no digest or exact version names, which can change
                                without a new acceptance.
                              type: boolean
                            unused:
                              description: Another definition wins, or it is outside the format that was read.
                              type: boolean
                          required:
                          - id
                          - kind
                          - summary
                          type: object
                        type: array
                    required:
                    - digest
                    - items
                    type: object
                  notices:
                    description: >-
                      What the source said when it was fetched, such as that this version is
                      deprecated.
                    items:
                      type: string
                    type: array
                  pins:
                    additionalProperties:
                      type: string
                    description: "What floats in it, and what that was locked to: the value for spec.pins."
                    type: object
                  plugin:
                    description: The plugin's name, version and format, if it could be read.
                    nullable: true
                    properties:
                      format:
                        description: >-
                          The format that the files were read as. Its prompts come from outside and are
                          untrusted.
                        enum:
                        - claude-code
                        - agent-plugin
                        - skill
                        - agent
                        - mcp-registry
                        type: string
                      formatVersion:
                        description: The version of that format.
                        type: string
                      name:
                        description: The overlay's name, else the manifest's, else the folder's.
                        type: string
                      version:
                        description: The version that the plugin states, if any. Nothing is locked by it.
                        nullable: true
                        type: string
                    required:
                    - format
                    - formatVersion
                    - name
                    type: object
                  revision:
                    description: "The commit, digest or version, after the name that led to it: main@COMMIT."
                    type: string
                  source:
                    description: Where it was read.
                    properties:
                      archive:
                        description: The https URL of a zip or a tar.gz.
                        maxLength: 1024
                        nullable: true
                        type: string
                      configMap:
                        description: |-
                          A ConfigMap in this namespace that holds an archive, the files of a small plugin (with __ for / in
                          their keys), or Markdown rules, which become skills.
                        maxLength: 253
                        nullable: true
                        type: string
                      flux:
                        description: A Flux source in this namespace, as KIND/NAME, such as GitRepository/plugins.
                        maxLength: 300
                        nullable: true
                        type: string
                      folder:
                        description: >-
                          A folder below FOLDER_ROOT/NAMESPACE on the operator's disk. It needs the
                          operator's --folder-root.
                        maxLength: 512
                        nullable: true
                        type: string
                      git:
                        description: The URL of a git repository, over https or ssh.
                        maxLength: 1024
                        nullable: true
                        type: string
                      mcpRegistry:
                        description: The name of a server in the MCP Registry, such as io.github.acme/notes.
                        maxLength: 256
                        nullable: true
                        type: string
                      npm:
                        description: |-
                          An npm package, such as @acme/review-kit, or its URL on a private registry. A release must be seven
                          days old.
                        maxLength: 512
                        nullable: true
                        type: string
                      oci:
                        description: An OCI artifact or image, such as ghcr.io/acme/review-kit.
                        maxLength: 512
                        nullable: true
                        type: string
                      path:
                        description: The subfolder that holds the plugin or the marketplace; by default the root.
                        maxLength: 512
                        nullable: true
                        type: string
                      plugin:
                        description: The name of the entry to install from the marketplace at the path.
                        maxLength: 253
                        nullable: true
                        type: string
                      secretRef:
                        description: |-
                          A Secret in this namespace with Flux's key names, such as username and password, bearerToken, identity
                          and known_hosts, .dockerconfigjson or ca.crt. It is sent only to the origin that the source names.
                        nullable: true
                        properties:
                          name:
                            description: The name of the Secret.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                    type: object
                  warnings:
                    description: What does not carry over, and what else to know.
                    items:
                      type: string
                    type: array
                required:
                - revision
                - source
                type: object
              commits:
                description: >-
                  The commits named here that a PluginPolicy had looked for on the branches and
                  tags of their repositories.
                items:
                  properties:
                    id:
                      description: The commit's ID.
                      type: string
                    reachable:
                      description: Whether it was found. One that was is not looked for again.
                      type: boolean
                    repository:
                      description: The URL of the git repository.
                      type: string
                  required:
                  - id
                  - reachable
                  - repository
                  type: object
                type: array
              conditions:
                description: >-
                  Ready; Stalled when only a change can help; Reconciling while it retries;
                  UpdateAvailable.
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
              installed:
                description: What is served. It is absent when nothing is.
                nullable: true
                properties:
                  artifacts:
                    description: One tar.gz for each target.
                    items:
                      properties:
                        digest:
                          description: The digest of the archive's bytes.
                          pattern: ^sha256:[0-9a-f]{64}$
                          type: string
                        size:
                          description: Its size in bytes.
                          format: int64
                          type: integer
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
                        url:
                          description: >-
                            Where to download it, with the bearer token of someone who may get this
                            PluginInstall.
                          type: string
                      required:
                      - digest
                      - size
                      - target
                      - url
                      type: object
                    type: array
                  content:
                    description: >-
                      Names the plugin's files in the store. It is absent if they could not be
                      fetched.
                    nullable: true
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  entry:
                    description: Where the marketplace's entry led, if that is outside the marketplace.
                    nullable: true
                    properties:
                      archive:
                        description: The URL of an archive, without its query.
                        nullable: true
                        type: string
                      git:
                        description: The URL of a git repository.
                        nullable: true
                        type: string
                      npm:
                        description: An npm package, or its URL on a private registry.
                        nullable: true
                        type: string
                      revision:
                        description: The commit, version or digest that was taken.
                        type: string
                    required:
                    - revision
                    type: object
                  inventory:
                    description: All that the plugin would run.
                    properties:
                      cut:
                        description: >-
                          Set when items were left out of this list or cut short, and says how to see
                          them.
                        nullable: true
                        type: string
                      digest:
                        description: The value for spec.acceptInventory. It covers every item whole, cut here or not.
                        pattern: ^sha256:[0-9a-f]{64}$
                        type: string
                      items:
                        description: One for each way that the plugin runs code, reaches a host or gains permission.
                        items:
                          properties:
                            declaration:
                              description: The declaration as JSON, with a hash in the place of each credential.
                              nullable: true
                              type: string
                            files:
                              description: The plugin's files that it names, each with its digest.
                              items:
                                type: string
                              type: array
                            id:
                              description: Its name, which is unique within the kind.
                              type: string
                            kind:
                              description: What sort of thing it is.
                              enum:
                              - hook
                              - mcp
                              - module
                              - monitor
                              - lsp
                              - shell
                              - unknown
                              - setting
                              - dependency
                              - bin
                              - workflow
                              - option
                              - permission
                              - files
                              type: string
                            packages:
                              description: The packages and images that it starts.
                              items:
                                type: string
                              type: array
                            secrets:
                              description: The names of the secrets that it gets.
                              items:
                                type: string
                              type: array
                            summary:
                              description: What it runs, reaches or grants, in one line.
                              type: string
                            unpinned:
                              description: >-
                                It downloads code that no digest or exact version names, which can change
                                without a new acceptance.
                              type: boolean
                            unused:
                              description: Another definition wins, or it is outside the format that was read.
                              type: boolean
                          required:
                          - id
                          - kind
                          - summary
                          type: object
                        type: array
                    required:
                    - digest
                    - items
                    type: object
                  notices:
                    description: >-
                      What the source said when it was fetched, such as that this version is
                      deprecated.
                    items:
                      type: string
                    type: array
                  pins:
                    additionalProperties:
                      type: string
                    description: "What floats in it, and what that was locked to: the value for spec.pins."
                    type: object
                  plugin:
                    description: The plugin's name, version and format.
                    properties:
                      format:
                        description: >-
                          The format that the files were read as. Its prompts come from outside and are
                          untrusted.
                        enum:
                        - claude-code
                        - agent-plugin
                        - skill
                        - agent
                        - mcp-registry
                        type: string
                      formatVersion:
                        description: The version of that format.
                        type: string
                      name:
                        description: The overlay's name, else the manifest's, else the folder's.
                        type: string
                      version:
                        description: The version that the plugin states, if any. Nothing is locked by it.
                        nullable: true
                        type: string
                    required:
                    - format
                    - formatVersion
                    - name
                    type: object
                  recipe:
                    description: >-
                      A digest of the overlay, the options, the targets and the converter that built
                      the artifacts.
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  revision:
                    description: "The commit, digest or version, after the name that led to it: main@COMMIT."
                    type: string
                  secrets:
                    description: The names of the secrets that must be set where the artifacts run.
                    items:
                      type: string
                    type: array
                  servedUntil:
                    description: "Set while another inventory is accepted and is being fetched: when this one is withdrawn regardless."
                    format: date-time
                    nullable: true
                    type: string
                  source:
                    description: Where it was read.
                    properties:
                      archive:
                        description: The https URL of a zip or a tar.gz.
                        maxLength: 1024
                        nullable: true
                        type: string
                      configMap:
                        description: |-
                          A ConfigMap in this namespace that holds an archive, the files of a small plugin (with __ for / in
                          their keys), or Markdown rules, which become skills.
                        maxLength: 253
                        nullable: true
                        type: string
                      flux:
                        description: A Flux source in this namespace, as KIND/NAME, such as GitRepository/plugins.
                        maxLength: 300
                        nullable: true
                        type: string
                      folder:
                        description: >-
                          A folder below FOLDER_ROOT/NAMESPACE on the operator's disk. It needs the
                          operator's --folder-root.
                        maxLength: 512
                        nullable: true
                        type: string
                      git:
                        description: The URL of a git repository, over https or ssh.
                        maxLength: 1024
                        nullable: true
                        type: string
                      mcpRegistry:
                        description: The name of a server in the MCP Registry, such as io.github.acme/notes.
                        maxLength: 256
                        nullable: true
                        type: string
                      npm:
                        description: |-
                          An npm package, such as @acme/review-kit, or its URL on a private registry. A release must be seven
                          days old.
                        maxLength: 512
                        nullable: true
                        type: string
                      oci:
                        description: An OCI artifact or image, such as ghcr.io/acme/review-kit.
                        maxLength: 512
                        nullable: true
                        type: string
                      path:
                        description: The subfolder that holds the plugin or the marketplace; by default the root.
                        maxLength: 512
                        nullable: true
                        type: string
                      plugin:
                        description: The name of the entry to install from the marketplace at the path.
                        maxLength: 253
                        nullable: true
                        type: string
                      secretRef:
                        description: |-
                          A Secret in this namespace with Flux's key names, such as username and password, bearerToken, identity
                          and known_hosts, .dockerconfigjson or ca.crt. It is sent only to the origin that the source names.
                        nullable: true
                        properties:
                          name:
                            description: The name of the Secret.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                    type: object
                  tools:
                    description: The Orchestrator Zero tool IDs that this install owns in its namespace.
                    items:
                      type: string
                    type: array
                  warnings:
                    description: What does not carry over, and what else to know.
                    items:
                      type: string
                    type: array
                required:
                - artifacts
                - inventory
                - plugin
                - recipe
                - revision
                - source
                type: object
              lastHandledReconcileAt:
                description: >-
                  The last value of the annotation reconcile.fluxcd.io/requestedAt that was acted
                  on.
                nullable: true
                type: string
              lock:
                description: >-
                  The revision that the source and the ref stand for, until one of them or the
                  pins change.
                nullable: true
                properties:
                  acceptance:
                    description: The acceptInventory that was last held against the source.
                    nullable: true
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  content:
                    description: >-
                      Names the plugin's files in the store. It is absent if they could not be
                      fetched.
                    nullable: true
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  entry:
                    description: Where the marketplace's entry led, if that is outside the marketplace.
                    nullable: true
                    properties:
                      archive:
                        description: The URL of an archive, without its query.
                        nullable: true
                        type: string
                      git:
                        description: The URL of a git repository.
                        nullable: true
                        type: string
                      npm:
                        description: An npm package, or its URL on a private registry.
                        nullable: true
                        type: string
                      revision:
                        description: The commit, version or digest that was taken.
                        type: string
                    required:
                    - revision
                    type: object
                  notices:
                    description: >-
                      What the source said when it was fetched, such as that this version is
                      deprecated.
                    items:
                      type: string
                    type: array
                  pins:
                    additionalProperties:
                      type: string
                    description: "What floats in it, and what that was locked to: the value for spec.pins."
                    type: object
                  ref:
                    description: The ref that was resolved.
                    nullable: true
                    type: string
                  revision:
                    description: "The commit, digest or version, after the name that led to it: main@COMMIT."
                    type: string
                  source:
                    description: Where it was read.
                    properties:
                      archive:
                        description: The https URL of a zip or a tar.gz.
                        maxLength: 1024
                        nullable: true
                        type: string
                      configMap:
                        description: |-
                          A ConfigMap in this namespace that holds an archive, the files of a small plugin (with __ for / in
                          their keys), or Markdown rules, which become skills.
                        maxLength: 253
                        nullable: true
                        type: string
                      flux:
                        description: A Flux source in this namespace, as KIND/NAME, such as GitRepository/plugins.
                        maxLength: 300
                        nullable: true
                        type: string
                      folder:
                        description: >-
                          A folder below FOLDER_ROOT/NAMESPACE on the operator's disk. It needs the
                          operator's --folder-root.
                        maxLength: 512
                        nullable: true
                        type: string
                      git:
                        description: The URL of a git repository, over https or ssh.
                        maxLength: 1024
                        nullable: true
                        type: string
                      mcpRegistry:
                        description: The name of a server in the MCP Registry, such as io.github.acme/notes.
                        maxLength: 256
                        nullable: true
                        type: string
                      npm:
                        description: |-
                          An npm package, such as @acme/review-kit, or its URL on a private registry. A release must be seven
                          days old.
                        maxLength: 512
                        nullable: true
                        type: string
                      oci:
                        description: An OCI artifact or image, such as ghcr.io/acme/review-kit.
                        maxLength: 512
                        nullable: true
                        type: string
                      path:
                        description: The subfolder that holds the plugin or the marketplace; by default the root.
                        maxLength: 512
                        nullable: true
                        type: string
                      plugin:
                        description: The name of the entry to install from the marketplace at the path.
                        maxLength: 253
                        nullable: true
                        type: string
                      secretRef:
                        description: |-
                          A Secret in this namespace with Flux's key names, such as username and password, bearerToken, identity
                          and known_hosts, .dockerconfigjson or ca.crt. It is sent only to the origin that the source names.
                        nullable: true
                        properties:
                          name:
                            description: The name of the Secret.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                    type: object
                  specPins:
                    description: A digest of the spec.pins that it was resolved under.
                    nullable: true
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                required:
                - revision
                - source
                type: object
              observedGeneration:
                description: >-
                  The last generation of the spec that was installed or refused; -1 before the
                  first.
                format: int64
                type: integer
              summary:
                description: "What `kubectl get` prints: the candidate if it was refused, else what is installed."
                nullable: true
                properties:
                  inventory:
                    description: The inventory's digest, shortened.
                    nullable: true
                    type: string
                  revision:
                    description: The revision, shortened.
                    type: string
                required:
                - revision
                type: object
              withheld:
                description: "What is kept and not served: a PluginPolicy bars it, or an edit cannot be checked without its lost files."
                nullable: true
                properties:
                  artifacts:
                    description: One tar.gz for each target.
                    items:
                      properties:
                        digest:
                          description: The digest of the archive's bytes.
                          pattern: ^sha256:[0-9a-f]{64}$
                          type: string
                        size:
                          description: Its size in bytes.
                          format: int64
                          type: integer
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
                        url:
                          description: >-
                            Where to download it, with the bearer token of someone who may get this
                            PluginInstall.
                          type: string
                      required:
                      - digest
                      - size
                      - target
                      - url
                      type: object
                    type: array
                  content:
                    description: >-
                      Names the plugin's files in the store. It is absent if they could not be
                      fetched.
                    nullable: true
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  entry:
                    description: Where the marketplace's entry led, if that is outside the marketplace.
                    nullable: true
                    properties:
                      archive:
                        description: The URL of an archive, without its query.
                        nullable: true
                        type: string
                      git:
                        description: The URL of a git repository.
                        nullable: true
                        type: string
                      npm:
                        description: An npm package, or its URL on a private registry.
                        nullable: true
                        type: string
                      revision:
                        description: The commit, version or digest that was taken.
                        type: string
                    required:
                    - revision
                    type: object
                  inventory:
                    description: All that the plugin would run.
                    properties:
                      cut:
                        description: >-
                          Set when items were left out of this list or cut short, and says how to see
                          them.
                        nullable: true
                        type: string
                      digest:
                        description: The value for spec.acceptInventory. It covers every item whole, cut here or not.
                        pattern: ^sha256:[0-9a-f]{64}$
                        type: string
                      items:
                        description: One for each way that the plugin runs code, reaches a host or gains permission.
                        items:
                          properties:
                            declaration:
                              description: The declaration as JSON, with a hash in the place of each credential.
                              nullable: true
                              type: string
                            files:
                              description: The plugin's files that it names, each with its digest.
                              items:
                                type: string
                              type: array
                            id:
                              description: Its name, which is unique within the kind.
                              type: string
                            kind:
                              description: What sort of thing it is.
                              enum:
                              - hook
                              - mcp
                              - module
                              - monitor
                              - lsp
                              - shell
                              - unknown
                              - setting
                              - dependency
                              - bin
                              - workflow
                              - option
                              - permission
                              - files
                              type: string
                            packages:
                              description: The packages and images that it starts.
                              items:
                                type: string
                              type: array
                            secrets:
                              description: The names of the secrets that it gets.
                              items:
                                type: string
                              type: array
                            summary:
                              description: What it runs, reaches or grants, in one line.
                              type: string
                            unpinned:
                              description: >-
                                It downloads code that no digest or exact version names, which can change
                                without a new acceptance.
                              type: boolean
                            unused:
                              description: Another definition wins, or it is outside the format that was read.
                              type: boolean
                          required:
                          - id
                          - kind
                          - summary
                          type: object
                        type: array
                    required:
                    - digest
                    - items
                    type: object
                  notices:
                    description: >-
                      What the source said when it was fetched, such as that this version is
                      deprecated.
                    items:
                      type: string
                    type: array
                  pins:
                    additionalProperties:
                      type: string
                    description: "What floats in it, and what that was locked to: the value for spec.pins."
                    type: object
                  plugin:
                    description: The plugin's name, version and format.
                    properties:
                      format:
                        description: >-
                          The format that the files were read as. Its prompts come from outside and are
                          untrusted.
                        enum:
                        - claude-code
                        - agent-plugin
                        - skill
                        - agent
                        - mcp-registry
                        type: string
                      formatVersion:
                        description: The version of that format.
                        type: string
                      name:
                        description: The overlay's name, else the manifest's, else the folder's.
                        type: string
                      version:
                        description: The version that the plugin states, if any. Nothing is locked by it.
                        nullable: true
                        type: string
                    required:
                    - format
                    - formatVersion
                    - name
                    type: object
                  recipe:
                    description: >-
                      A digest of the overlay, the options, the targets and the converter that built
                      the artifacts.
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  revision:
                    description: "The commit, digest or version, after the name that led to it: main@COMMIT."
                    type: string
                  secrets:
                    description: The names of the secrets that must be set where the artifacts run.
                    items:
                      type: string
                    type: array
                  servedUntil:
                    description: "Set while another inventory is accepted and is being fetched: when this one is withdrawn regardless."
                    format: date-time
                    nullable: true
                    type: string
                  source:
                    description: Where it was read.
                    properties:
                      archive:
                        description: The https URL of a zip or a tar.gz.
                        maxLength: 1024
                        nullable: true
                        type: string
                      configMap:
                        description: |-
                          A ConfigMap in this namespace that holds an archive, the files of a small plugin (with __ for / in
                          their keys), or Markdown rules, which become skills.
                        maxLength: 253
                        nullable: true
                        type: string
                      flux:
                        description: A Flux source in this namespace, as KIND/NAME, such as GitRepository/plugins.
                        maxLength: 300
                        nullable: true
                        type: string
                      folder:
                        description: >-
                          A folder below FOLDER_ROOT/NAMESPACE on the operator's disk. It needs the
                          operator's --folder-root.
                        maxLength: 512
                        nullable: true
                        type: string
                      git:
                        description: The URL of a git repository, over https or ssh.
                        maxLength: 1024
                        nullable: true
                        type: string
                      mcpRegistry:
                        description: The name of a server in the MCP Registry, such as io.github.acme/notes.
                        maxLength: 256
                        nullable: true
                        type: string
                      npm:
                        description: |-
                          An npm package, such as @acme/review-kit, or its URL on a private registry. A release must be seven
                          days old.
                        maxLength: 512
                        nullable: true
                        type: string
                      oci:
                        description: An OCI artifact or image, such as ghcr.io/acme/review-kit.
                        maxLength: 512
                        nullable: true
                        type: string
                      path:
                        description: The subfolder that holds the plugin or the marketplace; by default the root.
                        maxLength: 512
                        nullable: true
                        type: string
                      plugin:
                        description: The name of the entry to install from the marketplace at the path.
                        maxLength: 253
                        nullable: true
                        type: string
                      secretRef:
                        description: |-
                          A Secret in this namespace with Flux's key names, such as username and password, bearerToken, identity
                          and known_hosts, .dockerconfigjson or ca.crt. It is sent only to the origin that the source names.
                        nullable: true
                        properties:
                          name:
                            description: The name of the Secret.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                    type: object
                  tools:
                    description: The Orchestrator Zero tool IDs that this install owns in its namespace.
                    items:
                      type: string
                    type: array
                  warnings:
                    description: What does not carry over, and what else to know.
                    items:
                      type: string
                    type: array
                required:
                - artifacts
                - inventory
                - plugin
                - recipe
                - revision
                - source
                type: object
            required:
            - observedGeneration
            type: object
            default:
              observedGeneration: -1
        required:
        - spec
        title: PluginInstall
        type: object
    served: true
    storage: true
    subresources:
      status: {}
