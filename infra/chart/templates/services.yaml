{{- /* No Service has the metrics port: Prometheus scrapes the pods. */}}
{{- range $role := without (include "cartq.roles" . | splitList " ") "worker" }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "cartq.metadata" (list $ $role) | nindent 2 }}
spec:
  selector:
    {{- include "cartq.selector" (list $ $role) | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
{{- end }}
