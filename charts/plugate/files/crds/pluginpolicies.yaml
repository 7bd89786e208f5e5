# Generated from operator/api by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pluginpolicies.plugate.dev
spec:
  group: plugate.dev
  names:
    categories:
    - plugate
    kind: PluginPolicy
    plural: pluginpolicies
    shortNames:
    - ppol
    singular: pluginpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.namespaceSelector
      name: Namespaces
      priority: 1
      type: string
    - jsonPath: .spec.allow.sources
      name: Sources
      priority: 1
      type: string
    - jsonPath: .spec.message
      name: Message
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          Limits and revocations for the plugins of the namespaces that it selects. What
          it denies is not served, accepted or not.
        properties:
          spec:
            description: The rules. An install must pass every policy that selects its namespace.
            properties:
              allow:
                description: >-
                  Lists outside which everything is denied. An absent list allows all, and an
                  empty one nothing.
                nullable: true
                properties:
                  inventories:
                    description: >-
                      The inventory digests that are approved. A namespace's own acceptInventory is
                      still needed.
                    items:
                      pattern: ^sha256:[0-9a-fA-F]{64}$
                      type: string
                    maxItems: 10000
                    nullable: true
                    type: array
                  mcpHosts:
                    description: >-
                      The hosts that MCP servers may be at, such as mcp.acme.com, or *.acme.com for
                      all below acme.com.
                    items:
                      maxLength: 255
                      type: string
                      pattern: >-
                        ^(\*\.)?(([\w-]+\.)*\d*[a-zA-Z_-][\w-]*|((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\.){3}(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d))$
                      x-kubernetes-validations:
                      - rule: self.matches(r'^(\*\.)?([\w-]+\.)*[\w-]+$')
                        message: write HOST or *.DOMAIN; leave out scheme, port and path
                    maxItems: 1000
                    nullable: true
                    type: array
                  sources:
                    description: |-
                      Where plugins may come from, each with all that is below it: HOST[:PORT][/PATH] such as github.com/acme,
                      npm:@acme, mcp:io.github.acme, configMap:, folder: or flux:. It also holds for redirects, a marketplace
                      entry's source and bundles. A git commit must then be on a branch or tag of its repository.
                    items:
                      maxLength: 512
                      type: string
                      pattern: >-
                        ^((npm|mcp|configMap|folder|flux):[^\x00-\x20\x7f*?#\\]*|((https?|oci)://)?((([\w-]+\.)*\d*[a-zA-Z_-][\w-]*|((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\.){3}(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d))\.?|\[[0-9a-fA-F:.]+\])(:(\d{1,4}|[1-5]\d{4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5]))?(/[^\x00-\x20\x7f*?#\\]*)?|(ssh|git\+ssh|ssh\+git)://([\w.+-]+@)?((([\w-]+\.)*\d*[a-zA-Z_-][\w-]*|((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\.){3}(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d))\.?|\[[0-9a-fA-F:.]+\])(:(\d{1,4}|[1-5]\d{4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5]))?/[^\x00-\x20\x7f*?#\\/][^\x00-\x20\x7f*?#\\]*|[\w.+-]+@((([\w-]+\.)*\d*[a-zA-Z_-][\w-]*|((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\.){3}(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d))\.?|\[[0-9a-fA-F:.]+\]):/?[^\x00-\x20\x7f*?#\\/-][^\x00-\x20\x7f*?#\\]*)$
                      x-kubernetes-validations:
                      - rule: >-
                          self.matches(r'^((npm|mcp|configMap|folder|flux):|((https?|oci)://)?([\w.-]+|\[.+\])(:\d+)?(/|$)|[a-z+]*ssh[a-z+]*://.+/.|[\w.+-]+@.+:.)')
                        message: "write HOST[:PORT][/PATH] with no login, or start with npm:, mcp:, configMap:, folder: or flux:"
                      - rule: "!self.matches(r'[\\s*?#]')"
                        message: >-
                          leave out wildcards, queries and spaces; a source stands for all that is below
                          it
                      - rule: "!self.matches(r'(?i)^(npm|mcp|configMap|folder|flux)$')"
                        message: "a kind of source needs a colon at its end, as in npm:"
                      - rule: "!self.matches(r'[:/]\\.\\.(/|$)')"
                        message: write the path without ..
                    maxItems: 1000
                    nullable: true
                    type: array
                type: object
              forbid:
                description: What no plugin and no PluginInstall may have.
                nullable: true
                properties:
                  executableReview:
                    description: "review: Executable."
                    type: boolean
                  follow:
                    description: "updates: Follow."
                    type: boolean
                  guardedServers:
                    description: The opt-in guardedServers.
                    type: boolean
                  harnessExtras:
                    description: The opt-in harnessExtras.
                    type: boolean
                  hiddenCharacters:
                    description: Control, bidi and invisible characters in an item's declaration or in a script.
                    type: boolean
                  kinds:
                    description: Kinds of inventory item, such as hook or unknown.
                    items:
                      description: "In the order that a reviewer should read them: what starts by itself comes first."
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
                    maxItems: 32
                    type: array
                  unpinned:
                    description: Items that download code which no digest or exact version names.
                    type: boolean
                type: object
              message:
                description: "Ends the message of every denial: why the policy exists, or whom to ask."
                maxLength: 300
                nullable: true
                type: string
              namespaceSelector:
                description: Selects namespaces by their labels. Without it, the policy holds for all.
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
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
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
                      x-kubernetes-validations:
                      - rule: "!(self.operator in ['In', 'NotIn']) || has(self.values) && size(self.values) > 0"
                        message: In and NotIn need values; list some, or use Exists or DoesNotExist
                    type: array
                    maxItems: 1000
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
              revoke:
                description: >-
                  What is known to be bad. It is withdrawn at once, with no request to its
                  source, suspended or not.
                nullable: true
                properties:
                  commits:
                    description: >-
                      Whole git commit IDs, or the sha256 digests that are the revisions of images
                      and archives.
                    items:
                      pattern: ^([0-9a-fA-F]{40}|sha256:[0-9a-fA-F]{64})$
                      type: string
                    maxItems: 10000
                    type: array
                  files:
                    description: The sha256 digests of files, under any name, in a plugin or in its bundles.
                    items:
                      pattern: ^sha256:[0-9a-fA-F]{64}$
                      type: string
                    maxItems: 10000
                    type: array
                  inventories:
                    description: Inventory digests.
                    items:
                      pattern: ^sha256:[0-9a-fA-F]{64}$
                      type: string
                    maxItems: 10000
                    type: array
                  mcpHosts:
                    description: >-
                      The hosts of MCP servers, written as in allow.mcpHosts. Each covers its
                      subdomains too.
                    items:
                      maxLength: 255
                      type: string
                      pattern: >-
                        ^(\*\.)?(([\w-]+\.)*\d*[a-zA-Z_-][\w-]*|((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\.){3}(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d))$
                      x-kubernetes-validations:
                      - rule: self.matches(r'^(\*\.)?([\w-]+\.)*[\w-]+$')
                        message: write HOST or *.DOMAIN; leave out scheme, port and path
                    maxItems: 1000
                    type: array
                  packages:
                    description: |-
                      Packages that a plugin starts or is, in all versions or in one: npm:@acme/notes, npm:notes@1.4.0,
                      pypi:notes==1.4.0 or oci:ghcr.io/acme/notes.
                    items:
                      maxLength: 512
                      type: string
                      pattern: >-
                        ^(npm:(@[_-]*[a-zA-Z0-9][\w.-]*/[_-]*)?[a-zA-Z0-9][\w.-]*(@[=v]*\d+\.\d+\.\d+([-+][a-zA-Z0-9.+-]+)?)?|pypi:[a-zA-Z0-9][\w.-]*(\[[a-zA-Z0-9][\w.-]*(,[a-zA-Z0-9][\w.-]*)*\])?((===?|@)v?\d[\w.!+-]*)?|oci:[a-zA-Z0-9][\w.-]*([/:][a-zA-Z0-9][\w.-]*)*(@sha256:[0-9a-fA-F]{64})?)$
                      not:
                        pattern: ^(npm|pypi):.*\.(tgz|tar|tar\.gz|whl|zip)$|^pypi:[\w.-]*\.py($|[\[=@])
                      x-kubernetes-validations:
                      - rule: self.matches(r'^(npm|pypi|oci):')
                        message: "start with npm:, pypi: or oci:"
                      - rule: "!self.matches(r'[*^<>|~]')"
                        message: >-
                          give one whole version, as in npm:notes@1.4.0 or pypi:notes==1.4.0, or none to
                          revoke all
                      - rule: "!self.startsWith('npm:') || !self.matches(r'\\w@\\w*\\.?\\w*$')"
                        message: >-
                          give one whole version, as in npm:notes@1.4.0 or pypi:notes==1.4.0, or none to
                          revoke all
                    maxItems: 10000
                    type: array
                  plugins:
                    description: |-
                      Plugin names: the manifest's, the marketplace entry's or the overlay's, in any letter case. Each is
                      whole, with no wildcard and no @MARKETPLACE.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - rule: "!self.matches(r'[*?@]')"
                        message: write the plugin's whole name, with no wildcard and no @MARKETPLACE
                    maxItems: 1000
                    type: array
                  sources:
                    description: >-
                      Sources, written as in allow.sources. Scheme, port, subdomain, letter case and
                      .git make no difference.
                    items:
                      maxLength: 512
                      type: string
                      pattern: >-
                        ^((npm|mcp|configMap|folder|flux):[^\x00-\x20\x7f*?#\\]*|((https?|oci)://)?((([\w-]+\.)*\d*[a-zA-Z_-][\w-]*|((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\.){3}(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d))\.?|\[[0-9a-fA-F:.]+\])(:(\d{1,4}|[1-5]\d{4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5]))?(/[^\x00-\x20\x7f*?#\\]*)?|(ssh|git\+ssh|ssh\+git)://([\w.+-]+@)?((([\w-]+\.)*\d*[a-zA-Z_-][\w-]*|((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\.){3}(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d))\.?|\[[0-9a-fA-F:.]+\])(:(\d{1,4}|[1-5]\d{4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5]))?/[^\x00-\x20\x7f*?#\\/][^\x00-\x20\x7f*?#\\]*|[\w.+-]+@((([\w-]+\.)*\d*[a-zA-Z_-][\w-]*|((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\.){3}(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d))\.?|\[[0-9a-fA-F:.]+\]):/?[^\x00-\x20\x7f*?#\\/-][^\x00-\x20\x7f*?#\\]*)$
                      x-kubernetes-validations:
                      - rule: >-
                          self.matches(r'^((npm|mcp|configMap|folder|flux):|((https?|oci)://)?([\w.-]+|\[.+\])(:\d+)?(/|$)|[a-z+]*ssh[a-z+]*://.+/.|[\w.+-]+@.+:.)')
                        message: "write HOST[:PORT][/PATH] with no login, or start with npm:, mcp:, configMap:, folder: or flux:"
                      - rule: "!self.matches(r'[\\s*?#]')"
                        message: >-
                          leave out wildcards, queries and spaces; a source stands for all that is below
                          it
                      - rule: "!self.matches(r'(?i)^(npm|mcp|configMap|folder|flux)$')"
                        message: "a kind of source needs a colon at its end, as in npm:"
                      - rule: "!self.matches(r'[:/]\\.\\.(/|$)')"
                        message: write the path without ..
                    maxItems: 1000
                    type: array
                type: object
            type: object
            x-kubernetes-validations:
            - message: a policy needs at least one of allow, forbid and revoke
              rule: has(self.allow) || has(self.forbid) || has(self.revoke)
        required:
        - spec
        title: PluginPolicy
        type: object
    served: true
    storage: true
