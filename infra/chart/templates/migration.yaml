apiVersion: batch/v1
kind: Job
metadata:
  {{- include "cartq.metadata" (list $ "migrate") | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    # One that failed is kept, for its log.
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 3
  activeDeadlineSeconds: 900
  template:
    metadata:
      labels:
        {{- include "cartq.selector" (list $ "migrate") | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      {{- include "cartq.pod" $ | nindent 6 }}
      restartPolicy: Never
      containers:
        - {{ include "cartq.container" $ | indent 10 | trim }}
          args: [setup, --schema-only]
          env:
            {{- include "cartq.env" (list $ "migrate") | trim | nindent 12 }}
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {memory: 256Mi}
