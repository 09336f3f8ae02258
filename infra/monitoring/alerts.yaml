# docs/monitoring.md names the target labels that these need.
groups:
  - name: cartq
    interval: 15s
    rules:
      - alert: CartqNotScraped
        expr: absent(up{job="cartq"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Prometheus reaches no cartq instance.
          action: Check that cartq runs, that it has --metrics-listen, and that Prometheus may reach that port.

      - alert: CartqRoleDown
        expr: |
          count by (deployment) (group by (deployment, role) (up{job="cartq", role!="serve"} == 1)) < 3
          or max by (deployment) (up{job="cartq"}) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A role has no running instance.
          action: Find the role on the dashboard, read the end of its log, and start it.

      - alert: CartqDatabaseDown
        expr: max by (deployment) (cartq_backend_healthy) == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: No backend can reach the database.
          action: Read the backend's log, and bring the database back or fail it over. cartq reconnects by itself.

      - alert: CartqRequestsTimingOut
        expr: |
          sum by (deployment) (rate(cartq_requests_total{outcome="timed_out"}[1m]))
            > 0.05 * sum by (deployment) (rate(cartq_requests_total{outcome="accepted"}[1m]))
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Over 5% of accepted requests time out.
          action: Resume any paused lane and check the workers. If the backend is at its cap and the database has room, raise the cap.

      - alert: CartqSheddingLoad
        expr: |
          sum by (deployment) (rate(cartq_requests_total{outcome="overloaded"}[1m]))
            > 0.05 * sum by (deployment) (rate(cartq_requests_total{outcome=~"accepted|overloaded"}[1m]))
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of the requests that need the queue are refused with 503.
          action: If the backend is at its cap and the database has room, raise the cap. Otherwise block bots, and add shards and workers.

      - alert: CartqSlowDecisions
        expr: histogram_quantile(0.99, sum by (deployment, lane, le) (rate(cartq_decision_seconds_bucket[2m]))) > 2.5
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: The slowest 1% of decisions in a lane take over 2.5 s.
          action: Compare the time in the database with the lane's backlog. In the normal lane, mark the busiest product hot.

      - alert: CartqBackendAtCap
        expr: |
          sum by (deployment) (rate(cartq_backend_busy_seconds_total[1m]))
            > 0.9 * sum by (deployment) (cartq_backend_transaction_slots)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The backend uses over 90% of its transactions.
          action: Look for slow queries and locks. Raise max_transactions only if the database has CPU to spare.

      - alert: CartqLanePaused
        expr: max by (deployment) (cartq_backend_paused_lanes) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A lane has been paused for 10 minutes.
          action: Resume it on the console's Live page, unless the pause is still wanted.

      - alert: CartqWorkerFailing
        expr: sum by (deployment, step) (rate(cartq_worker_failures_total[1m])) > 0.2
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A worker's step keeps failing.
          action: Read the cause in the worker's log. Check DynamoDB's throttling and permissions, and the backend's key.

      - alert: CartqRecordsParked
        expr: sum by (deployment, kind) (increase(cartq_parked_records_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A worker set aside a record that it could not process.
          action: Read the cause on the console's Operations page. Fix it, then replay or discard the record.

      - alert: CartqStoreDamaged
        expr: sum by (deployment) (increase(cartq_backend_damaged_total[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: Some carts, orders or products cannot be read.
          action: Run cartq audit, which names them. Plan a restore or a failover.

      - alert: CartqBoardOutOfSync
        expr: sum by (deployment) (rate(cartq_board_sync_failures_total[1m])) > 0.2
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Instances cannot share blocks, hot marks and counts.
          action: Read the cause in the log. Check the hot-product table's throttling and permissions, or the disk of a single machine.

      - alert: CartqWebhookBehind
        expr: max by (deployment, webhook) (cartq_webhook_lag_seconds) > 60
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A webhook has events that are over a minute old to deliver.
          action: Read its last error on the console's Operations page, and mend the receiver. It catches up by itself.

      - alert: CartqWebhookStopped
        expr: max by (deployment, webhook) (cartq_webhook_stopped) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A webhook has missed events, and sends no more.
          action: Resynchronise the receiver, then rewind the webhook on the console's Operations page.

      - alert: CartqBotsSuspected
        expr: max by (deployment) (cartq_suspected_bots) > 0
        for: 5m
        labels: {severity: info}
        annotations:
          summary: Sources have been over the bot threshold for 5 minutes.
          action: Look at the console's Sources page. Block the bots, but not an address that many shoppers share.
