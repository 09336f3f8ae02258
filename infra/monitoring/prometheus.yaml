# Prometheus for one machine that runs: cartq serve --metrics-listen 127.0.0.1:9464
rule_files: [alerts.yaml]

scrape_configs:
  - job_name: cartq
    scrape_interval: 10s
    static_configs:
      - targets: ["127.0.0.1:9464"]
        labels: {deployment: shop, role: serve}
