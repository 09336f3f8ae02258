{{- range $role := include "cartq.roles" . | splitList " " }}
{{- $front := has $role (list "api" "serve") }}
{{- $values := get $.Values $role }}
{{- $self := list $ $role }}
{{- /* No Service leads to a worker, so it need not wait before it stops. */}}
{{- $pause := eq $role "worker" | ternary 0 $.Values.preStopSeconds }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "cartq.metadata" $self | nindent 2 }}
  annotations: {{ $values.serviceAccountAnnotations | default dict | toJson }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "cartq.metadata" $self | nindent 2 }}
spec:
  {{- if not (dig "autoscaling" "enabled" false $values) }}
  replicas: {{ $values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      {{- include "cartq.selector" $self | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "cartq.selector" $self | nindent 8 }}
      annotations: {{ toJson $.Values.podAnnotations }}
    spec:
      {{- include "cartq.pod" $ | nindent 6 }}
      serviceAccountName: {{ $.Release.Name }}-{{ $role }}
      # After the pause: 15 s for calls in flight, 2 s for traces, and a margin.
      terminationGracePeriodSeconds: {{ add $pause 25 }}
      topologySpreadConstraints:
        {{- range list "topology.kubernetes.io/zone" "kubernetes.io/hostname" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "cartq.selector" $self | nindent 14 }}
        {{- end }}
      containers:
        - {{ include "cartq.container" $ | indent 10 | trim }}
          args:
            - {{ eq $role "backend" | ternary "storedproc" $role }}
            {{- range $name, $value := $values.flags }}
            - {{ printf "--%s=%s" $name (include "cartq.text" $value) | quote }}
            {{- end }}
          env:
            {{- include "cartq.env" $self | trim | nindent 12 }}
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9090}
          resources: {{ toJson $values.resources }}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 3
            failureThreshold: 6
          {{- if $front }}
          # An API must be ready once, and then stays in service. An outage behind it
          # would take out every instance together, and with them the 503s that tell
          # clients when to retry, the status reads and the console.
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 3
            failureThreshold: 150
          {{- end }}
          readinessProbe:
            httpGet: {path: {{ $front | ternary "/healthz" "/readyz" }}, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          {{- if $pause }}
          lifecycle:
            preStop:
              sleep: {seconds: {{ $pause }}}
          {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "cartq.metadata" $self | nindent 2 }}
spec:
  maxUnavailable: 1
  # Or a database outage, which makes pods unready, would block every node drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "cartq.selector" $self | nindent 6 }}
{{- end }}
