{{/* Templates that take a role are given (list $ "api"). */}}

{{/* The roles that run, separated by spaces. Clients call the first. */}}
{{- define "cartq.roles" -}}
{{- if and .Values.serve.enabled .Values.procedure }}
{{- fail "serve.enabled cannot be used with procedure, as only one such instance may run; use the three roles" }}
{{- end }}
{{- .Values.serve.enabled | ternary "serve" "api worker backend" }}
{{- end }}

{{- define "cartq.selector" -}}
app.kubernetes.io/name: cartq
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* The OpenTofu module's IAM roles trust service accounts by this name. */}}
{{- define "cartq.metadata" -}}
{{- $release := (first .).Release -}}
name: {{ $release.Name }}-{{ last . }}
namespace: {{ $release.Namespace | quote }}
labels:
  {{- include "cartq.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ $release.Service }}
{{- end }}

{{/* A setting as text. Left to toString, a million would become 1e+06. */}}
{{- define "cartq.text" -}}
{{ kindIs "string" . | ternary . (toJson .) }}
{{- end }}

{{/* What every pod has. */}}
{{- define "cartq.pod" -}}
automountServiceAccountToken: false
# Or each Service would add variables that start with CARTQ_.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
nodeSelector: {{ toJson .Values.nodeSelector }}
tolerations: {{ toJson .Values.tolerations }}
{{- /* An import is uploaded to a temporary file, and the rest of the file system is read-only. */}}
volumes: {{ append .Values.volumes (dict "name" "cartq-tmp" "emptyDir" dict) | toJson }}
{{- end }}

{{/* What every container has. */}}
{{- define "cartq.container" -}}
name: cartq
image: "{{ required "image.repository is required" .Values.image.repository }}:{{ required "image.tag is required" .Values.image.tag }}"
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
volumeMounts: {{ append .Values.volumeMounts (dict "name" "cartq-tmp" "mountPath" "/tmp") | toJson }}
{{- end }}

{{/* A role's variables: its settings, then its entries of the Secret. */}}
{{- define "cartq.env" -}}
{{- $ := first . }}
{{- $role := last . }}
{{- $env := dict "CARTQ_LOG_FORMAT" "json" }}
{{- if ne $role "migrate" }}
{{- $env = merge $env (dict "CARTQ_LISTEN" ":8080" "CARTQ_METRICS_LISTEN" ":9090") }}
{{- end }}
{{- if has $role (list "api" "worker") }}
{{- $_ := set $env "AWS_REGION" (required "aws.region is required, unless serve.enabled is true" $.Values.aws.region) }}
{{- $_ := set $env "CARTQ_PREFIX" $.Values.aws.prefix }}
{{- $_ := set $env "CARTQ_BACKEND_URL" (printf "http://%s-backend:8080" $.Release.Name) }}
{{- else if $.Values.procedure }}
{{- $_ := set $env "CARTQ_PROCEDURE" $.Values.procedure }}
{{- end }}
{{- range $name, $value := mergeOverwrite $env $.Values.env }}
- name: {{ quote $name }}
  value: {{ include "cartq.text" $value | quote }}
{{- end }}
{{- $entries := dict
  "serve" (list "storefront-key" "admin-key" "database-url")
  "api" (list "storefront-key" "admin-key" "backend-key")
  "worker" (list "backend-key")
  "backend" (list "backend-key" "database-url")
  "migrate" (list "database-url") }}
{{- if and $.Values.webhooks $.Values.procedure }}
{{- fail "webhooks cannot go with procedure: cartq then logs no events" }}
{{- else if $.Values.webhooks }}
{{- $_ := set $entries "backend" (concat $entries.backend (list "webhook-url" "webhook-secret")) }}
{{- end }}
{{- range get $entries $role }}
- name: CARTQ_{{ replace "database-url" "database" . | replace "-" "_" | upper }}
  valueFrom:
    secretKeyRef: {name: {{ quote $.Values.secretName }}, key: {{ . }}}
{{- end }}
{{- end }}
