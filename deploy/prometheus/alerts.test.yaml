rule_files: [alerts.yaml]
tests:
  - name: a healthy service, with bad uploads and failing readiness probes, raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="pantograph", instance="a"}', values: 1x20}
      - {series: 'up{job="other", instance="b"}', values: 0x20}
      - {series: 'pantograph_device_up{instance="a", device="gpu"}', values: 1x5 0 0 1x13}
      - {series: 'pantograph_requests_total{route="/resize", status="200"}', values: 0+1000x20}
      - {series: 'pantograph_requests_total{route="/resize", status="415"}', values: 0+500x20}
      - {series: 'pantograph_requests_total{route="/resize", status="500"}', values: 0+10x20}
      - {series: 'pantograph_requests_total{route="/resize", status="503"}', values: 0+50x20}
      - {series: 'pantograph_requests_total{route="/readyz", status="503"}', values: 0+500x20}
      - {series: 'pantograph_stage_duration_seconds_bucket{stage="queue", le="1"}', values: 0+95x20}
      - {series: 'pantograph_stage_duration_seconds_bucket{stage="queue", le="2.5"}', values: 0+100x20}
      - {series: 'pantograph_stage_duration_seconds_bucket{stage="queue", le="+Inf"}', values: 0+100x20}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[20m])', eval_time: 20m, exp_samples: []}

  - name: one replica is lost, and then the other
    interval: 1m
    input_series:
      - {series: 'up{job="pantograph", instance="a"}', values: 0x20}
      - {series: 'up{job="pantograph", instance="b"}', values: 1x10 0x10}
    alert_rule_test:
      - alertname: PantographReplicaDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: pantograph, instance: a}
            exp_annotations: {summary: a does not answer.}
      - {alertname: PantographDown, eval_time: 10m, exp_alerts: []}
      - alertname: PantographDown
        eval_time: 14m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No replica answers.}

  - name: a device stays failed
    interval: 1m
    input_series:
      - {series: 'pantograph_device_up{instance="a", device="gpu"}', values: 1 0x10}
    alert_rule_test:
      - alertname: PantographDeviceFailed
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, device: gpu}
            exp_annotations: {summary: gpu on a has failed. The log says why.}

  - name: requests fail, are turned away and wait
    interval: 1m
    input_series:
      - {series: 'pantograph_requests_total{route="/resize", status="200"}', values: 0+88x20}
      - {series: 'pantograph_requests_total{route="/resize", status="500"}', values: 0+2x20}
      - {series: 'pantograph_requests_total{route="/resize", status="503"}', values: 0+10x20}
      - {series: 'pantograph_requests_total{route="/healthz", status="200"}', values: 0+1000x20}
      - {series: 'pantograph_stage_duration_seconds_bucket{stage="queue", le="1"}', values: 0+80x20}
      - {series: 'pantograph_stage_duration_seconds_bucket{stage="queue", le="2.5"}', values: 0+100x20}
      - {series: 'pantograph_stage_duration_seconds_bucket{stage="queue", le="+Inf"}', values: 0+100x20}
    alert_rule_test:
      - alertname: PantographErrors
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "2% of requests fail with 500, 502 or 504."}
      - alertname: PantographOverloaded
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: 10% of requests are turned away. Add replicas or memory.}
      - alertname: PantographQueueSlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: A tenth of jobs wait for over a second. Add replicas.}
