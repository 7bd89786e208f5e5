# promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]
tests:
  # A follower, an unready replica, a dead optional watch and a short refusal are all in order.
  - interval: 1m
    input_series:
      - {series: 'plugate_ready{instance="a"}', values: 1+0x70}
      - {series: 'plugate_ready{instance="b"}', values: 0+0x70}
      - {series: 'plugate_leader{instance="a"}', values: 1+0x70}
      - {series: 'plugate_leader{instance="b"}', values: 0+0x70}
      - {series: 'plugate_watch_silence_seconds{resource="secrets", vital="false"}', values: 0+60x70}
      - {series: 'plugate_installs{tenant="t", reason="Installed"}', values: 9+0x70}
      - {series: 'plugate_installs{tenant="t", reason="InventoryChanged"}', values: 1+0x30}
      - {series: 'plugate_status_write_failures_total', values: 0 1+0x70}
      - {series: 'plugate_http_requests_total{code="200"}', values: 0+100x70}
      - {series: 'plugate_http_requests_total{code="404"}', values: 0+100x70}
      - {series: 'plugate_http_requests_total{code="503"}', values: 0+1x70}
      - {series: 'plugate_sets_unpublished{tenant="t"}', values: 0+0x70}
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 20m
        exp_samples: []
      - expr: ALERTS{alertstate="firing"}
        eval_time: 70m
        exp_samples: []
  # The only replica loses the API server.
  - interval: 1m
    input_series:
      - {series: 'plugate_ready', values: 0+0x10}
      - {series: 'plugate_leader{shard="blue"}', values: 0+0x10}
      - {series: 'plugate_watch_silence_seconds{resource="plugininstalls", vital="true"}', values: 0+60x10}
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 2m
        exp_samples: []
      - expr: ALERTS{alertstate="firing"}
        eval_time: 6m
        exp_samples:
          - labels: 'ALERTS{alertname="PlugateDown", alertstate="firing", severity="critical"}'
            value: 1
          - labels: 'ALERTS{alertname="PlugateNoLeader", alertstate="firing", severity="critical", shard="blue"}'
            value: 1
          - labels: 'ALERTS{alertname="PlugateWatchDead", alertstate="firing", severity="warning", resource="plugininstalls", vital="true"}'
            value: 1
  # Writes, downloads and pushes keep failing.
  - interval: 1m
    input_series:
      - {series: 'plugate_ready{instance="a"}', values: 1+0x70}
      - {series: 'plugate_status_write_failures_total', values: 0+1x20}
      - {series: 'plugate_http_requests_total{code="200"}', values: 0+10x20}
      - {series: 'plugate_http_requests_total{code="503"}', values: 0+2x20}
      - {series: 'plugate_sets_unpublished{tenant="t"}', values: 1+0x20}
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 5m
        exp_samples: []
      - expr: ALERTS{alertstate="firing"}
        eval_time: 20m
        exp_samples:
          - labels: 'ALERTS{alertname="PlugateStatusWritesFailing", alertstate="firing", severity="warning"}'
            value: 1
          - labels: 'ALERTS{alertname="PlugateDownloadsFailing", alertstate="firing", severity="warning"}'
            value: 1
          - labels: 'ALERTS{alertname="PlugateImagesOutOfDate", alertstate="firing", severity="warning", tenant="t"}'
            value: 1
  # Two replicas report the same installs, and each alert fires once.
  - interval: 1m
    input_series:
      - {series: 'plugate_ready{instance="a"}', values: 1+0x70}
      - {series: 'plugate_installs{instance="a", tenant="t", reason="Pending"}', values: 1+0x70}
      - {series: 'plugate_installs{instance="b", tenant="t", reason="Pending"}', values: 1+0x70}
      - {series: 'plugate_installs{instance="a", tenant="t", reason="FetchFailed"}', values: 1+0x70}
      - {series: 'plugate_installs{instance="b", tenant="t", reason="FetchFailed"}', values: 1+0x70}
      - {series: 'plugate_installs{instance="a", tenant="t", reason="PolicyDenied"}', values: 1+0x70}
      - {series: 'plugate_installs{instance="b", tenant="t", reason="PolicyDenied"}', values: 1+0x70}
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 10m
        exp_samples: []
      - expr: ALERTS{alertstate="firing"}
        eval_time: 65m
        exp_samples:
          - labels: 'ALERTS{alertname="PlugateInstallsUnattended", alertstate="firing", severity="warning", tenant="t"}'
            value: 1
          - labels: 'ALERTS{alertname="PlugateInstallsFailing", alertstate="firing", severity="warning", tenant="t", reason="FetchFailed"}'
            value: 1
          - labels: 'ALERTS{alertname="PlugateInstallsRefused", alertstate="firing", severity="info", tenant="t", reason="PolicyDenied"}'
            value: 1
