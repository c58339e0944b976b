{{- include "troupe.settleValues" . }}
{{- $name := include "troupe.name" . }}
{{- with .Values.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{ include "troupe.metadata" (dict "root" $ "name" $name "labels" .labels) }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/instance: {{ $.Release.Name | quote }}}
    matchExpressions: [{key: app.kubernetes.io/name, operator: In, values: [troupe, troupe-optimize]}]
  endpoints:
  - port: metrics
    {{- with .interval }}
    interval: {{ quote . }}
    {{- end }}
    {{- if eq (dig "metrics-secure" $.Values.metrics.secure $.Values.config | toString) "true" }}
    scheme: https
    bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    tlsConfig:
      {{- with $.Values.metrics.secretName }}
      ca: {secret: {name: {{ quote . }}, key: ca.crt}}
      serverName: {{ include "troupe.host" $ | quote }}
      {{- else }}
      insecureSkipVerify: true
      {{- end }}
    {{- end }}
{{- end }}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{ include "troupe.metadata" (dict "root" . "name" $name "labels" .Values.prometheusRule.labels) }}
spec:
  {{- .Files.Get "monitoring/alerts.yaml" | trim | nindent 2 }}
{{- end }}
{{- if .Values.grafanaDashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{ include "troupe.metadata" (dict "root" . "name" (printf "%s-dashboard" $name) "labels" .Values.grafanaDashboard.labels) }}
data:
  troupe.json: {{ .Files.Get "monitoring/dashboard.json" | quote }}
{{- end }}
