# Required: the image that you built from infra/Dockerfile and pushed.
image:
  repository: ""
  tag: ""
  pullSecrets: []

# Several instances on PostgreSQL alone, instead of the three roles on AWS. Then aws,
# api, worker and backend are not used, and the Secret needs no backend-key.
# Instances share one cap on the database, so they do not autoscale, and a rollout
# needs max-transactions to be above replicas.
serve:
  enabled: false
  flags: {}
  replicas: 2
  resources:
    requests: {cpu: "1", memory: 1Gi}
    limits: {memory: 2Gi}

aws:
  # Required for the three roles.
  region: ""
  prefix: cartq

# A Secret that you make beforehand, with the entries storefront-key, admin-key,
# backend-key and database-url. Each role is given only those that it needs.
# The URL is of PostgreSQL or, for the three roles, of Cassandra or ScyllaDB.
secretName: cartq

# The shop's own stored procedure, if it reserves instead of cartq's inventory.
procedure: ""

# With this on, the backend also reads the Secret's entries webhook-url and
# webhook-secret. Each is a comma-separated list. To choose the events, set
# webhook-types in backend.flags.
webhooks: false

# How long a stopping API or backend keeps answering, while Services and load
# balancers learn that it is going. The drain comes after that.
preStopSeconds: 10

# For every pod. OTEL_EXPORTER_OTLP_ENDPOINT in env turns tracing on; a volume
# can hold the database's CA certificate.
env: {}
volumes: []
volumeMounts: []
podAnnotations: {}
nodeSelector: {}
tolerations: []

# In each role, flags are those of "cartq ROLE --help" without the dashes, such
# as request-timeout: 5s. Memory has a limit and CPU has none, as throttling
# would add latency just when a sale starts.
api:
  flags: {}
  # With autoscaling, this is the least.
  replicas: 2
  autoscaling: {enabled: true, maxReplicas: 20, cpuPercent: 60}
  resources:
    requests: {cpu: 500m, memory: 768Mi}
    # Room for the default max-waiting-polls.
    limits: {memory: 1536Mi}
  serviceAccountAnnotations: {}

worker:
  flags: {}
  replicas: 2
  # A shard has one reader, so workers beyond a stream's shards are idle.
  autoscaling: {enabled: true, maxReplicas: 4, cpuPercent: 70}
  resources:
    requests: {cpu: 500m, memory: 256Mi}
    limits: {memory: 512Mi}
  serviceAccountAnnotations: {}

# It does not autoscale: its instances share one cap on the database, so more of
# them do no more work. Each needs a transaction to be ready, so a rollout needs
# max-transactions to be above replicas.
backend:
  flags: {}
  replicas: 2
  resources:
    requests: {cpu: 500m, memory: 512Mi}
    limits: {memory: 1Gi}

# Off, the API is reachable only inside the cluster, at http://RELEASE-api:8080,
# or with serve at http://RELEASE-serve:8080.
ingress:
  enabled: false
  className: ""
  host: ""
  # Leave it empty only if the load balancer has the certificate.
  tlsSecretName: ""
  annotations: {}

# Only the API and the workers may call the backend, and only one namespace may
# reach the metrics port.
networkPolicy:
  enabled: true
  metricsNamespace: monitoring

# These need the Prometheus Operator.
monitoring:
  podMonitor: false
  # The labels by which your Prometheus picks its monitors and rules.
  labels: {}
  # --set-file monitoring.rules=infra/monitoring/alerts.yaml
  rules: ""
