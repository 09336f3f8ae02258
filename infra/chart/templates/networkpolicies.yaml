{{- if .Values.networkPolicy.enabled }}
{{- range $role := include "cartq.roles" . | splitList " " }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "cartq.metadata" (list $ $role) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "cartq.selector" (list $ $role) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: metrics}]
      from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: {{ quote $.Values.networkPolicy.metricsNamespace }}
    {{- if has $role (list "api" "serve") }}
    - ports: [{port: http}]
    {{- else if eq $role "backend" }}
    - ports: [{port: http}]
      from:
        {{- range list "api" "worker" }}
        - podSelector:
            matchLabels:
              {{- include "cartq.selector" (list $ .) | nindent 14 }}
        {{- end }}
    {{- end }}
{{- end }}
{{- end }}
