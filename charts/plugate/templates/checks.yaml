{{- /* Values that are each valid and do not go together. A schema could refuse them, but not say why. */}}
{{- $v := .Values }}

{{- if not $v.storage.bucket }}
{{- if or (gt (int $v.replicas) 1) $v.shards }}
{{- fail "several replicas or shards need storage.bucket: a folder store belongs to one pod, and the others would have nothing to serve" }}
{{- end }}
{{- if $v.storage.secretName }}
{{- fail "storage.secretName holds a bucket's keys: set storage.bucket too" }}
{{- end }}
{{- if and $v.storage.claimName (or $v.storage.size $v.storage.className) }}
{{- fail "storage.claimName names a claim of your own: remove storage.size and storage.className" }}
{{- end }}
{{- else if or $v.storage.claimName $v.storage.size $v.storage.className }}
{{- fail "storage.bucket takes the place of the volume: remove storage.claimName, storage.size and storage.className" }}
{{- end }}

{{- if and $v.tls.secretName $v.tls.certManager.enabled }}
{{- fail "set tls.secretName or tls.certManager.enabled, not both" }}
{{- end }}
{{- if and $v.tls.certManager.issuerRef (not $v.tls.certManager.enabled) }}
{{- fail "tls.certManager.issuerRef does nothing without tls.certManager.enabled" }}
{{- end }}
{{- if contains "PRIVATE KEY" $v.tls.ca }}
{{- fail "tls.ca holds a private key, and would be published: give only the authority's certificate" }}
{{- else if and $v.tls.ca (not (contains "-----BEGIN CERTIFICATE-----" $v.tls.ca)) }}
{{- fail "tls.ca must be a PEM certificate, not its path or its base64: use --set-file tls.ca=ca.crt" }}
{{- end }}
{{- if or $v.tls.secretName $v.tls.certManager.enabled }}
{{- if and $v.tls.caNamespaces (not $v.tls.ca) }}
{{- fail "tls.caNamespaces needs tls.ca: the chart knows only an authority that it made itself" }}
{{- end }}
{{- else if $v.tls.ca }}
{{- fail "tls.ca is for tls.secretName or tls.certManager: without them the chart makes its own authority" }}
{{- end }}

{{- if $v.networkPolicy.enabled }}
{{- if and $v.serviceMonitor.enabled (not $v.networkPolicy.scrapers) }}
{{- fail "the NetworkPolicy would keep Prometheus out: name its namespace in networkPolicy.scrapers" }}
{{- end }}
{{- if and (ne $v.service.type "ClusterIP") (not (toJson $v.networkPolicy.clients | contains "\"ipBlock\"")) }}
{{- fail (printf "the NetworkPolicy would keep the clients of a %s out: add an ipBlock to networkPolicy.clients" $v.service.type) }}
{{- end }}
{{- end }}

{{- /* The rights, ports and volumes follow from these, so a flag alone would not work. */}}
{{- $values := dict "--storage" "storage" "--namespace" "namespaces" "--shard" "shards" "--advertise-url" "advertiseUrl" "--tls-cert" "tls" "--tls-key" "tls" }}
{{- $previous := "" }}
{{- range $v.args }}
{{- $flag := regexFind "^[^= ]*" . }}
{{- if hasKey $values $flag }}
{{- fail (printf "remove %s from args, and use the value %s" $flag (get $values $flag)) }}
{{- else if has $flag (list "--listen" "--metrics-listen" "--leader-elect" "--lease-namespace") }}
{{- fail (printf "remove %s from args: the chart sets it" $flag) }}
{{- else if regexMatch "^-[^=]*\\s" . }}
{{- fail (printf "no shell splits %q in args: write %s=VALUE, one flag to an item" . $flag) }}
{{- else if not (or (hasPrefix "-" .) (regexMatch "^-[^=]*$" $previous)) }}
{{- fail (printf "%q in args belongs to no flag: write --FLAG=VALUE, once for each value" .) }}
{{- end }}
{{- $previous = . }}
{{- end }}

{{- /* Every cluster has some, so none means that Helm cannot read it, nor find the certificate that it made before. */}}
{{- $roles := (lookup "rbac.authorization.k8s.io/v1" "ClusterRole" "" "").items }}
{{- /* Argo CD passes the cluster's kinds and renders at every refresh. A bare `helm template` is run once. */}}
{{- if and (.Capabilities.APIVersions.Has "v1/Secret") (not (or $roles $v.tls.secretName $v.tls.certManager.enabled)) }}
{{- fail "rendered without a cluster, as by `helm template` or Argo CD, the chart would print a private key and make a new authority each time: set tls.certManager.enabled or tls.secretName, or try an install with --dry-run=server" }}
{{- end }}

{{- /* Another release, where Helm can read the cluster. Each notes on its ClusterRole what it uses. */}}
{{- range $roles }}
{{- $other := dig "metadata" "annotations" "plugate.dev/release" "{}" . | fromJson }}
{{- if and $other (ne .metadata.name (include "plugate.uniqueName" $)) (hasKey .metadata.annotations "meta.helm.sh/release-name") }}
{{- $name := printf "the release %s in %s" (get .metadata.annotations "meta.helm.sh/release-name") $other.namespace }}
{{- $both := concat $other.watches $v.namespaces }}
{{- $ours := printf "%s/" (trimSuffix "/" $v.storage.bucket) }}
{{- $theirs := printf "%s/" (trimSuffix "/" $other.bucket) }}
{{- if eq $other.namespace $.Release.Namespace }}
{{- fail (printf "%s holds the same Lease: install this one in another namespace" $name) }}
{{- else if or (not $other.watches) (not $v.namespaces) (ne (len $both) (len (uniq $both))) }}
{{- fail (printf "%s watches the same namespaces, and both would write each status: give the two different lists in the value namespaces" $name) }}
{{- else if and $v.storage.bucket (eq $ours $theirs) }}
{{- fail (printf "%s has the same store, which neither would then sweep: add another prefix to storage.bucket" $name) }}
{{- end }}
{{- end }}
{{- end }}
