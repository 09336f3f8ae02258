{{- range $role := include "cartq.roles" . | splitList " " }}
{{- $values := get $.Values $role }}
{{- if dig "autoscaling" "enabled" false $values }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "cartq.metadata" (list $ $role) | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $.Release.Name }}-{{ $role }}}
  minReplicas: {{ $values.replicas }}
  maxReplicas: {{ max $values.replicas $values.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $values.autoscaling.cpuPercent }}}
  behavior:
    # A second wave comes when the first one's holds lapse, by default after 30 minutes.
    scaleDown: {stabilizationWindowSeconds: 2400}
{{- end }}
{{- end }}
