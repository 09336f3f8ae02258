# Each alert must hold off at first, then fire for the deployment in trouble and
# not for one that is just short of it.
rule_files: [alerts.yaml]
evaluation_interval: 15s

tests:
  - name: CartqNotScraped
    interval: 15s
    input_series:
      - {series: 'up{deployment="bad", job="cartq", role="serve"}', values: 1+0x8 0+0x40}
    promql_expr_test:
      - {eval_time: 3m, expr: 'ALERTS{alertname="CartqNotScraped", alertstate="firing"}', exp_samples: []}
      - eval_time: 5m
        expr: 'count without (alertname, alertstate, severity) (ALERTS{alertname="CartqNotScraped", alertstate="firing"})'
        exp_samples: [{labels: '{}', value: 1}]

  - name: CartqRoleDown
    interval: 15s
    input_series:
      - {series: 'up{deployment="bad", job="cartq", role="api"}', values: 1+0x60}
      - {series: 'up{deployment="bad", job="cartq", role="backend"}', values: 1+0x60}
      - {series: 'up{deployment="bad", job="cartq", role="worker"}', values: 1+0x4 stale}
      - {series: 'up{deployment="single", job="cartq", role="serve"}', values: 1+0x4 0+0x40}
      - {series: 'up{deployment="fine", job="cartq", role="api"}', values: 1+0x60}
      - {series: 'up{deployment="fine", job="cartq", role="backend"}', values: 1+0x60}
      - {series: 'up{deployment="fine", job="cartq", role="worker", instance="a"}', values: 1+0x60}
      - {series: 'up{deployment="fine", job="cartq", role="worker", instance="b"}', values: 0+0x60}
      - {series: 'up{deployment="fine-single", job="cartq", role="serve"}', values: 1+0x60}
    promql_expr_test:
      - {eval_time: 2m, expr: 'ALERTS{alertname="CartqRoleDown", alertstate="firing"}', exp_samples: []}
      - eval_time: 3m
        expr: 'count without (alertname, alertstate, severity) (ALERTS{alertname="CartqRoleDown", alertstate="firing"})'
        exp_samples: [{labels: '{deployment="bad"}', value: 1}, {labels: '{deployment="single"}', value: 1}]

  - name: CartqDatabaseDown
    interval: 15s
    input_series:
      - {series: 'cartq_backend_healthy{deployment="bad"}', values: 0+0x60}
      - {series: 'cartq_backend_healthy{deployment="fine", instance="a"}', values: 0+0x60}
      - {series: 'cartq_backend_healthy{deployment="fine", instance="b"}', values: 1+0x60}
    promql_expr_test:
      - {eval_time: 15s, expr: 'ALERTS{alertname="CartqDatabaseDown", alertstate="firing"}', exp_samples: []}
      - eval_time: 1m
        expr: 'count without (alertname, alertstate, severity) (ALERTS{alertname="CartqDatabaseDown", alertstate="firing"})'
        exp_samples: [{labels: '{deployment="bad"}', value: 1}]

  - name: CartqRequestsTimingOut
    interval: 15s
    input_series:
      - {series: 'cartq_requests_total{deployment="bad", outcome="accepted"}', values: 0+100x60}
      - {series: 'cartq_requests_total{deployment="bad", outcome="timed_out"}', values: 0+6x60}
      - {series: 'cartq_requests_total{deployment="fine", outcome="accepted"}', values: 0+100x60}
      - {series: 'cartq_requests_total{deployment="fine", outcome="timed_out"}', values: 0+4x60}
      - {series: 'cartq_requests_total{deployment="idle", outcome="accepted"}', values: 0+0x60}
      - {series: 'cartq_requests_total{deployment="idle", outcome="timed_out"}', values: 0+0x60}
    promql_expr_test:
      - {eval_time: 1m, expr: 'ALERTS{alertname="CartqRequestsTimingOut", alertstate="firing"}', exp_samples: []}
      - eval_time: 2m
        expr: 'count without (alertname, alertstate, severity) (ALERTS{alertname="CartqRequestsTimingOut", alertstate="firing"})'
        exp_samples: [{labels: '{deployment="bad"}', value: 1}]

  - name: CartqSheddingLoad
    interval: 15s
    input_series:
      - {series: 'cartq_requests_total{deployment="bad", outcome="accepted"}', values: 0+94x60}
      - {series: 'cartq_requests_total{deployment="bad", outcome="overloaded"}', values: 0+6x60}
      - {series: 'cartq_requests_total{deployment="bad", outcome="door"}', values: 0+9000x60}
      - {series: 'cartq_requests_total{deployment="fine", outcome="accepted"}', values: 0+96x60}
      - {series: 'cartq_requests_total{deployment="fine", outcome="overloaded"}', values: 0+4x60}
    promql_expr_test:
      - {eval_time: 2m, expr: 'ALERTS{alertname="CartqSheddingLoad", alertstate="firing"}', exp_samples: []}
      - eval_time: 3m
        expr: 'count without (alertname, alertstate, severity) (ALERTS{alertname="CartqSheddingLoad", alertstate="firing"})'
        exp_samples: [{labels: '{deployment="bad"}', value: 1}]

  - name: CartqSlowDecisions
    interval: 15s
    input_series:
      - {series: 'cartq_decision_seconds_bucket{deployment="bad", lane="hot", le="2.5"}', values: 0+980x60}
      - {series: 'cartq_decision_seconds_bucket{deployment="bad", lane="hot", le="5"}', values: 0+1000x60}
      - {series: 'cartq_decision_seconds_bucket{deployment="bad", lane="hot", le="+Inf"}', values: 0+1000x60}
      - {series: 'cartq_decision_seconds_bucket{deployment="fine", lane="hot", le="2.5"}', values: 0+995x60}
      - {series: 'cartq_decision_seconds_bucket{deployment="fine", lane="hot", le="5"}', values: 0+1000x60}
      - {series: 'cartq_decision_seconds_bucket{deployment="fine", lane="hot", le="+Inf"}', values: 0+1000x60}
    promql_expr_test:
      - {eval_time: 3m, expr: 'ALERTS{alertname="CartqSlowDecisions", alertstate="firing"}', exp_samples: []}
      - eval_time: 4m
        expr: 'count without (alertname, alertstate, severity) (ALERTS{alertname="CartqSlowDecisions", alertstate="firing"})'
        exp_samples: [{labels: '{deployment="bad", lane="hot"}', value: 1}]

  - name: CartqBackendAtCap
    interval: 15s
    input_series:
      - {series: 'cartq_backend_busy_seconds_total{deployment="bad"}', values: 0+225x60}
      - {series: 'cartq_backend_transaction_slots{deployment="bad"}', values: 16+0x60}
      - {series: 'cartq_backend_busy_seconds_total{deployment="fine"}', values: 0+210x60}
      - {series: 'cartq_backend_transaction_slots{deployment="fine"}', values: 16+0x60}
    promql_expr_test:
      - {eval_time: 5m, expr: 'ALERTS{alertname="CartqBackendAtCap", alertstate="firing"}', exp_samples: []}
      - eval_time: 7m
        expr: 'count without (alertname, alertstate, severity) (ALERTS{alertname="CartqBackendAtCap", alertstate="firing"})'
        exp_samples: [{labels: '{deployment="bad"}', value: 1}]

  - name: CartqLanePaused
    interval: 15s
    input_series:
      - {series: 'cartq_backend_paused_lanes{deployment="bad"}', values: 1+0x60}
      - {series: 'cartq_backend_paused_lanes{deployment="fine"}', values: 1+0x30 0+0x30}
    promql_expr_test:
      - {eval_time: 9m, expr: 'ALERTS{alertname="CartqLanePaused", alertstate="firing"}', exp_samples: []}
      - eval_time: 11m
        expr: 'count without (alertname, alertstate, severity) (ALERTS{alertname="CartqLanePaused", alertstate="firing"})'
        exp_samples: [{labels: '{deployment="bad"}', value: 1}]

  - name: CartqWorkerFailing
    interval: 15s
    input_series:
      - {series: 'cartq_worker_failures_total{deployment="bad", step="claim"}', values: 0+15x60}
      - {series: 'cartq_worker_failures_total{deployment="fine", step="claim"}', values: 0 50+0x60}
    promql_expr_test:
      - {eval_time: 2m, expr: 'ALERTS{alertname="CartqWorkerFailing", alertstate="firing"}', exp_samples: []}
      - eval_time: 3m
        expr: 'count without (alertname, alertstate, severity) (ALERTS{alertname="CartqWorkerFailing", alertstate="firing"})'
        exp_samples: [{labels: '{deployment="bad", step="claim"}', value: 1}]

  - name: CartqRecordsParked
    interval: 15s
    input_series:
      - {series: 'cartq_parked_records_total{deployment="bad", kind="unreadable"}', values: 0+0x8 1+0x40}
      - {series: 'cartq_parked_records_total{deployment="fine", kind="unreadable"}', values: 3+0x60}
    promql_expr_test:
      - {eval_time: 1m, expr: 'ALERTS{alertname="CartqRecordsParked", alertstate="firing"}', exp_samples: []}
      - eval_time: 3m
        expr: 'count without (alertname, alertstate, severity) (ALERTS{alertname="CartqRecordsParked", alertstate="firing"})'
        exp_samples: [{labels: '{deployment="bad", kind="unreadable"}', value: 1}]

  - name: CartqStoreDamaged
    interval: 15s
    input_series:
      - {series: 'cartq_backend_damaged_total{deployment="bad"}', values: 0+0x8 1+0x20}
      - {series: 'cartq_backend_damaged_total{deployment="fine"}', values: 0+0x30}
    promql_expr_test:
      - eval_time: 4m
        expr: 'count without (alertname, alertstate, severity) (ALERTS{alertname="CartqStoreDamaged", alertstate="firing"})'
        exp_samples: [{labels: '{deployment="bad"}', value: 1}]

  - name: CartqBoardOutOfSync
    interval: 15s
    input_series:
      - {series: 'cartq_board_sync_failures_total{deployment="bad"}', values: 0+15x60}
      - {series: 'cartq_board_sync_failures_total{deployment="fine"}', values: 0+1x60}
    promql_expr_test:
      - {eval_time: 2m, expr: 'ALERTS{alertname="CartqBoardOutOfSync", alertstate="firing"}', exp_samples: []}
      - eval_time: 3m
        expr: 'count without (alertname, alertstate, severity) (ALERTS{alertname="CartqBoardOutOfSync", alertstate="firing"})'
        exp_samples: [{labels: '{deployment="bad"}', value: 1}]

  - name: CartqWebhookBehind
    interval: 15s
    input_series:
      - {series: 'cartq_webhook_lag_seconds{deployment="bad", webhook="a"}', values: 0+15x40}
      - {series: 'cartq_webhook_lag_seconds{deployment="bad", webhook="b"}', values: 0+15x7 0+0x40}
    promql_expr_test:
      - {eval_time: 3m, expr: 'ALERTS{alertname="CartqWebhookBehind", alertstate="firing"}', exp_samples: []}
      - eval_time: 4m
        expr: 'count without (alertname, alertstate, severity) (ALERTS{alertname="CartqWebhookBehind", alertstate="firing"})'
        exp_samples: [{labels: '{deployment="bad", webhook="a"}', value: 1}]

  - name: CartqWebhookStopped
    interval: 15s
    input_series:
      - {series: 'cartq_webhook_stopped{deployment="bad", webhook="a"}', values: 1+0x40}
      - {series: 'cartq_webhook_stopped{deployment="bad", webhook="b"}', values: 1 0+0x40}
    promql_expr_test:
      - {eval_time: 30s, expr: 'ALERTS{alertname="CartqWebhookStopped", alertstate="firing"}', exp_samples: []}
      - eval_time: 2m
        expr: 'count without (alertname, alertstate, severity) (ALERTS{alertname="CartqWebhookStopped", alertstate="firing"})'
        exp_samples: [{labels: '{deployment="bad", webhook="a"}', value: 1}]

  - name: CartqBotsSuspected
    interval: 15s
    input_series:
      - {series: 'cartq_suspected_bots{deployment="bad"}', values: 2+0x60}
      - {series: 'cartq_suspected_bots{deployment="fine"}', values: 1+0x8 0+0x40}
    promql_expr_test:
      - {eval_time: 4m, expr: 'ALERTS{alertname="CartqBotsSuspected", alertstate="firing"}', exp_samples: []}
      - eval_time: 6m
        expr: 'count without (alertname, alertstate, severity) (ALERTS{alertname="CartqBotsSuspected", alertstate="firing"})'
        exp_samples: [{labels: '{deployment="bad"}', value: 1}]
