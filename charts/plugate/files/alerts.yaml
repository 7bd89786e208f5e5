# Copied from examples/monitoring/alerts.yaml by `make crds`.
# A Prometheus rule file. For the Prometheus operator, put `groups` under a PrometheusRule's `spec`.
# Every replica reports every install and set, so those series are joined by `max`.
groups:
  - name: plugate
    rules:
      - alert: PlugateDown
        expr: absent(plugate_ready == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica is ready, so nothing is served and clients learn of no withdrawal.
      - alert: PlugateNoLeader
        expr: max by (job, shard) (plugate_leader) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Nobody reconciles the shard "{{ $labels.shard }}". The log says why the Lease is not taken.
      - alert: PlugateWatchDead
        expr: plugate_watch_silence_seconds{vital="true"} > 120
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot watch {{ $labels.resource }}, and has stopped serving."
      - alert: PlugateStatusWritesFailing
        expr: increase(plugate_status_write_failures_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot write statuses, so nothing new is installed."
      - alert: PlugateDownloadsFailing
        expr: |
          sum by (job) (rate(plugate_http_requests_total{code=~"5.."}[5m]))
            / sum by (job) (rate(plugate_http_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 5 % of requests fail. Check the store and the API server.
      - alert: PlugateInstallsUnattended
        expr: max by (tenant) (plugate_installs{reason="Pending"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Installs in {{ $labels.tenant }} get no verdict. Does their plugate.dev/shard have an operator?
      - alert: PlugateInstallsFailing
        expr: max by (tenant, reason) (plugate_installs{reason=~"FetchFailed|RevisionUnavailable|StorageFailed"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} installs in {{ $labels.tenant }} keep failing with {{ $labels.reason }}."
      - alert: PlugateInstallsRefused
        expr: |
          max by (tenant, reason) (
            plugate_installs{reason=~"Inventory.*|Invalid.*|LimitExceeded|PolicyDenied|ToolClash"}
          ) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $value }} installs in {{ $labels.tenant }} wait for a person, with {{ $labels.reason }}."
      - alert: PlugateImagesOutOfDate
        expr: max by (tenant) (plugate_sets_unpublished) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Images of sets in {{ $labels.tenant }} cannot be pushed, and may hold what was withdrawn.
