# Chart values that take the branches which the defaults do not.
image: {pullSecrets: [{name: registry}]}
aws: {region: eu-west-1, prefix: shop}
procedure: reserve_stock
preStopSeconds: 30
env: {CARTQ_LOG_LEVEL: debug, OTEL_TRACES_SAMPLER_ARG: 0.01}
volumes: [{name: ca, configMap: {name: database-ca}}]
volumeMounts: [{name: ca, mountPath: /etc/database}]
podAnnotations: {team: checkout}
nodeSelector: {pool: shop}
tolerations: [{key: shop, operator: Exists}]
api:
  flags: {request-timeout: 5s, max-waiting-polls: 1000000}
  autoscaling: {enabled: false}
ingress: {enabled: true, className: internal, host: cartq.example.com, tlsSecretName: cartq-tls}
monitoring: {podMonitor: true, labels: {release: prometheus}}
