{{- define "troupe.labels" -}}
{app.kubernetes.io/name: troupe, app.kubernetes.io/instance: {{ .Release.Name | quote }}}
{{- end }}

{{- define "troupe.hasWebhook" -}}
{{ if and (has "modelmesh" .Values.families) .Values.modelmesh.webhook }}true{{ end }}
{{- end }}

{{/* The user's config, over what the generated roles assume. */}}
{{- define "troupe.config" -}}
{{- $config := dict "leader-elect" true "leader-election-namespace" (.Values.leaseNamespace | default .Release.Namespace) }}
{{- $_ := set $config "metrics-bind-address" ":8080" }}
{{- $_ := set $config "health-probe-bind-address" ":8081" }}
{{- with .Values.watchNamespaces }}{{ $_ := set $config "watch-namespaces" . }}{{ end }}
{{- if has "nexus" .Values.families }}
{{- $_ := set $config "nexus" (dict "shard-secrets" .Release.Namespace) }}
{{- end }}
{{- mergeOverwrite $config .Values.config | toYaml }}
{{- end }}

{{/* A role and its binding, from a dict of root, name, rules and namespace, which is "" for the whole cluster. */}}
{{- define "troupe.role" }}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $metadata := dict "name" (printf "%s-%s-%s" .root.Release.Namespace .root.Release.Name .name) }}
{{- with .namespace }}{{ $_ := set $metadata "namespace" . }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{ toJson $metadata }}
rules: {{ toJson .rules }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{ toJson $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $metadata.name | quote }}}
subjects: [{kind: ServiceAccount, namespace: {{ .root.Release.Namespace | quote }}, name: {{ .root.Release.Name | quote }}}]
{{- end }}
