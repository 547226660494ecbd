groups:
  - name: quintet
    rules:
      - alert: QuintetOperatorErrors
        expr: sum by (job, controller) (rate(controller_runtime_reconcile_errors_total{job=~".*(mpi|training|mars|modeljob|seldon)-operator.*"}[10m])) > 0.2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.controller }} keeps meeting errors. kubectl quintet get -A shows what is Blocked."
      - alert: QuintetOperatorBehind
        expr: sum by (job, controller) (workqueue_depth{job=~".*(mpi|training|mars|modeljob|seldon)-operator.*"}) > 100
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.controller }} has had over 100 resources waiting for 15 minutes."
      - alert: QuintetMPIOperatorHasNoLeader
        expr: max(mpi_operator_is_leader) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of mpi-operator holds the Lease, so MPIJobs stand still.
      - alert: QuintetTrainingRestartsOften
        expr: sum by (job_namespace) (increase(training_operator_jobs_restarted_total[30m])) > 20
        labels: {severity: warning}
        annotations:
          summary: "Training jobs in {{ $labels.job_namespace }} used over 20 retries in 30 minutes."
      - alert: QuintetInferenceErrors
        expr: >-
          sum by (namespace) (rate(quintet_gateway_requests_total{code=~"5..|Internal|Unavailable|DeadlineExceeded"}[5m]))
          / sum by (namespace) (rate(quintet_gateway_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Over 1% of the inference requests in {{ $labels.namespace }} fail."
      - alert: QuintetModelsThrash
        expr: sum by (namespace, server) (rate(seldon_cache_miss_count[10m])) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Server {{ $labels.server }} keeps evicting and reloading models. Give it more memory or replicas."
