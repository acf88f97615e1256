rule_files: [../../deploy/helm/tabhutch/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a busy, healthy node, whose failures are in the past
    interval: 1m
    input_series:
      - {series: 'up{job="tabhutch"}', values: 1x30}
      - {series: 'tabhutch_sessions_max{job="tabhutch"}', values: 10x30}
      - {series: 'tabhutch_sessions_running{job="tabhutch"}', values: 8x30}
      - {series: 'tabhutch_host_memory_ratio{job="tabhutch"}', values: 0.8x30}
      - {series: 'tabhutch_launch_failures_total{job="tabhutch"}', values: 0+1x30}
      - {series: 'tabhutch_launch_seconds_count{job="tabhutch"}', values: 0+50x30}
      - {series: 'tabhutch_refusals_total{job="tabhutch", code="store_failed"}', values: 3x30}
      - {series: 'tabhutch_refusals_total{job="tabhutch", code="not_found"}', values: 0+9x30}
      - {series: 'tabhutch_sessions_ended_total{job="tabhutch", cause="wake_failed"}', values: 1x30}
      - {series: 'tabhutch_queue_seconds_bucket{job="tabhutch", le="1"}', values: 0+50x30}
      - {series: 'tabhutch_queue_seconds_bucket{job="tabhutch", le="+Inf"}', values: 0+50x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}

  - name: everything wrong, with one failed request and one failed wake
    interval: 1m
    input_series:
      - {series: 'up{job="tabhutch"}', values: 0x30}
      - {series: 'tabhutch_sessions_max{job="tabhutch"}', values: 10x30}
      - {series: 'tabhutch_sessions_running{job="tabhutch"}', values: 10x30}
      - {series: 'tabhutch_host_memory_ratio{job="tabhutch"}', values: 0.94x30}
      - {series: 'tabhutch_launch_failures_total{job="tabhutch"}', values: 0+5x30}
      - {series: 'tabhutch_launch_seconds_count{job="tabhutch"}', values: 0x30}
      - {series: 'tabhutch_refusals_total{job="tabhutch", code="store_failed"}', values: _x28 1x2}
      - {series: 'tabhutch_refusals_total{job="tabhutch", code="queue_full"}', values: 0+9x30}
      - {series: 'tabhutch_sessions_ended_total{job="tabhutch", cause="wake_failed"}', values: _x28 1x2}
      - {series: 'tabhutch_queue_seconds_bucket{job="tabhutch", le="1"}', values: 0x30}
      - {series: 'tabhutch_queue_seconds_bucket{job="tabhutch", le="20"}', values: 0+50x30}
      - {series: 'tabhutch_queue_seconds_bucket{job="tabhutch", le="+Inf"}', values: 0+50x30}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="TabhutchNodeDown"}', value: 1}
          - {labels: '{alertname="TabhutchStoreFailing"}', value: 1}
          - {labels: '{alertname="TabhutchWakesFailing"}', value: 1}
          - {labels: '{alertname="TabhutchLaunchesFailing"}', value: 1}
          - {labels: '{alertname="TabhutchRefusingClients"}', value: 1}
          - {labels: '{alertname="TabhutchNearlyFull"}', value: 1}
          - {labels: '{alertname="TabhutchSlowAdmission"}', value: 1}
          - {labels: '{alertname="TabhutchMemoryHigh"}', value: 1}

  - name: no node at all
    interval: 1m
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: [{labels: '{alertname="TabhutchDown"}', value: 1}]
