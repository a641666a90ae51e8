# These expect the replicas to be scraped as the job "pantograph".
groups:
  - name: pantograph
    rules:
      # Probes and scrapes would dilute the shares below, and /readyz answers 503 on purpose.
      - record: status:pantograph_requests:rate5m
        expr: sum by (status) (rate(pantograph_requests_total{route!~"/healthz|/readyz|/metrics"}[5m]))

      - alert: PantographDown
        expr: absent(up{job="pantograph"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica answers.

      - alert: PantographReplicaDown
        expr: up{job="pantograph"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: PantographDeviceFailed
        expr: pantograph_device_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} has failed. The log says why."

      - alert: PantographErrors
        expr: sum(status:pantograph_requests:rate5m{status=~"500|502|504"}) / sum(status:pantograph_requests:rate5m) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests fail with 500, 502 or 504."

      - alert: PantographOverloaded
        expr: sum(status:pantograph_requests:rate5m{status="503"}) / sum(status:pantograph_requests:rate5m) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests are turned away. Add replicas or memory."

      # A request's whole duration would count the client's upload too.
      - alert: PantographQueueSlow
        expr: histogram_quantile(0.9, sum by (le) (rate(pantograph_stage_duration_seconds_bucket{stage="queue"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A tenth of jobs wait for over a second. Add replicas.
