{{- if .Values.monitoring.podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ .Release.Name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{ toJson .Values.monitoring.labels }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: cartq
      app.kubernetes.io/instance: {{ quote .Release.Name }}
  podMetricsEndpoints:
    - port: metrics
      interval: 10s
      # The labels that the alerts and the dashboard go by.
      relabelings:
        - {targetLabel: job, replacement: cartq}
        - {targetLabel: deployment, replacement: {{ .Release.Namespace }}/{{ .Release.Name }}}
        - {targetLabel: role, sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]}
{{- end }}
{{- with .Values.monitoring.rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $.Release.Name }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{ toJson $.Values.monitoring.labels }}
spec:
  {{- nindent 2 . }}
{{- end }}
