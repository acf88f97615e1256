# Prometheus rules. The chart narrows the job to its own release; elsewhere, give the scrape job this name.
groups:
  - name: tabhutch
    rules:
      - alert: TabhutchDown
        expr: absent(tabhutch_sessions_max{job="tabhutch"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No tabhutch node can be scraped.
          description: Look at the pods' events and logs. If they run, check that the network policy admits Prometheus.
      - alert: TabhutchNodeDown
        expr: up{job="tabhutch"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."
          description: Look at its events and log. Its named sessions wake on other nodes once its lease has run out.
      # A counter with labels first appears at 1, which increase() misses; hence the "unless" in two rules.
      - alert: TabhutchStoreFailing
        expr: |
          sum by (namespace, job) (
            increase(tabhutch_refusals_total{job="tabhutch", code="store_failed"}[5m]) > 0
            or tabhutch_refusals_total{job="tabhutch", code="store_failed"}
              unless tabhutch_refusals_total{job="tabhutch", code="store_failed"} offset 5m
          )
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Requests fail because what is stored cannot be read or written.
          description: Check PostgreSQL and S3. The log names the step that failed.
      - alert: TabhutchWakesFailing
        expr: |
          sum by (namespace, job) (
            increase(tabhutch_sessions_ended_total{job="tabhutch", cause="wake_failed"}[15m]) > 0
            or tabhutch_sessions_ended_total{job="tabhutch", cause="wake_failed"}
              unless tabhutch_sessions_ended_total{job="tabhutch", cause="wake_failed"} offset 15m
          )
        labels: {severity: warning}
        annotations:
          summary: A sleeping session could not be woken.
          description: The log has the cause. Check S3, and that every node has the same storage key.
      - alert: TabhutchLaunchesFailing
        expr: |
          rate(tabhutch_launch_failures_total{job="tabhutch"}[5m])
            > 0.1 * (rate(tabhutch_launch_failures_total{job="tabhutch"}[5m]) + rate(tabhutch_launch_seconds_count{job="tabhutch"}[5m]))
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: More than a tenth of launches fail on {{ $labels.instance }}.
          description: The log has the cause, and "tabhutch doctor" a remedy.
      - alert: TabhutchRefusingClients
        expr: sum by (namespace, job) (rate(tabhutch_refusals_total{job="tabhutch", code=~"queue_full|queue_timeout|pressure|thread_limit"}[2m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Clients are being refused for lack of room.
          description: Add nodes, or give them more memory.
      - alert: TabhutchNearlyFull
        expr: sum by (namespace, job) (tabhutch_sessions_running{job="tabhutch"}) / sum by (namespace, job) (tabhutch_sessions_max{job="tabhutch"}) > 0.9
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the slots are in use."
          description: Add nodes, or raise the autoscaler's maximum.
      - alert: TabhutchSlowAdmission
        expr: histogram_quantile(0.95, sum by (namespace, job, le) (rate(tabhutch_queue_seconds_bucket{job="tabhutch"}[5m]))) > 5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One client in twenty waits {{ $value | humanizeDuration }} or more for a session.
          description: Add nodes if the slots are in use; otherwise raise pool.minReady.
      - alert: TabhutchMemoryHigh
        expr: tabhutch_host_memory_ratio{job="tabhutch"} > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} uses {{ $value | humanizePercentage }} of its memory."
          description: Raise its limit, lower pool.maxSessions, or set session.memoryMaxMb.
