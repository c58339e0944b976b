{{/* Gives .Values one shape, so every template begins with it. `helm upgrade --reuse-values` hides the defaults
that an earlier chart lacked, and keeps nulls. Only in resources and runAsUser is one meant to remove the default. */}}
{{- define "troupe.settleValues" -}}
{{- if kindIs "bool" .Values.serviceMonitor }}
{{- $_ := set .Values "serviceMonitor" (dict "enabled" .Values.serviceMonitor) }}
{{- end }}
{{- $defaults := omit (.Files.Get "generated/defaults.yaml" | fromYaml) "image" "resources" "runAsUser" }}
{{- $given := deepCopy .Values }}
{{- range $key, $value := $given }}{{ if kindIs "invalid" $value }}{{ $_ := unset $given $key }}{{ end }}{{ end }}
{{- range $key, $value := mergeOverwrite $defaults $given }}
{{- $_ := set $.Values $key $value }}
{{- end }}
{{- end }}

{{- define "troupe.name" -}}
{{ .Values.fullnameOverride | default .Release.Name }}
{{- end }}

{{/* Begins the names of what lies outside the release's namespace. */}}
{{- define "troupe.prefix" -}}
{{ .Release.Namespace }}-{{ include "troupe.name" . }}
{{- end }}

{{- define "troupe.host" -}}
{{ include "troupe.name" . }}.{{ .Release.Namespace }}.svc
{{- end }}

{{/* From a dict of root and app. A Deployment's selector cannot be changed, so this must stay as it is. */}}
{{- define "troupe.selector" -}}
{{ dict "app.kubernetes.io/name" .app "app.kubernetes.io/instance" .root.Release.Name | toJson }}
{{- end }}

{{/* From a dict of root, and optionally app and further labels. */}}
{{- define "troupe.labels" -}}
{{- $chart := .root.Chart }}
{{- $standard := dict
  "app.kubernetes.io/part-of" "troupe"
  "app.kubernetes.io/component" "controller"
  "app.kubernetes.io/version" $chart.AppVersion
  "app.kubernetes.io/managed-by" .root.Release.Service
  "helm.sh/chart" (printf "%s-%s" $chart.Name $chart.Version | replace "+" "_") }}
{{- $selector := include "troupe.selector" (dict "root" .root "app" (.app | default "troupe")) | fromJson }}
{{- mergeOverwrite $standard .root.Values.commonLabels (.labels | default dict) $selector | toJson }}
{{- end }}

{{/* From a dict of root and name, and optionally app, labels, annotations and namespace, which is "" for none. */}}
{{- define "troupe.metadata" -}}
{{- $metadata := dict "name" .name "labels" (include "troupe.labels" . | fromJson) }}
{{- with ternary .namespace .root.Release.Namespace (hasKey . "namespace") }}{{ $_ := set $metadata "namespace" . }}{{ end }}
{{- with .annotations }}{{ $_ := set $metadata "annotations" . }}{{ end }}
{{- toJson $metadata }}
{{- end }}

{{- define "troupe.image" -}}
{{- $image := .Values.image }}
{{- if kindIs "string" $image }}
{{- $image }}
{{- else if not $image.repository }}
{{- fail "set image.repository too: the earlier release's image is one string, which image.tag cannot amend" }}
{{- else if $image.digest }}
{{- $image.repository }}@{{ $image.digest }}
{{- else }}
{{- /* As JSON, a large number is not written with an exponent. */}}
{{- $image.repository }}:{{ dig "tag" "" $image | toJson | trimAll "\"" | default .Chart.AppVersion }}
{{- end }}
{{- end }}

{{/* Where the webhook's certificate comes from, or nothing if there is no webhook. */}}
{{- define "troupe.certificateSource" -}}
{{ if and (has "modelmesh" .Values.families) .Values.modelmesh.webhook }}{{ .Values.webhookCertificate.source }}{{ end }}
{{- end }}

{{- define "troupe.certificateSecret" -}}
{{- if eq .Values.webhookCertificate.source "secret" }}
{{- required "webhookCertificate.source is secret, so set its secretName" .Values.webhookCertificate.secretName }}
{{- else }}
{{- include "troupe.name" . }}-webhook-certificate
{{- end }}
{{- end }}

{{- define "troupe.meshNamespace" -}}
{{ .Values.modelmesh.namespace | default .Release.Namespace }}
{{- end }}

{{- define "troupe.crdName" -}}
{{ (fromYaml .).metadata.name }}
{{- end }}

{{/* The names of the CRDs that this revision holds. Helm deletes one that a revision drops unless the stored CRD
says to keep it, so one that has lost that annotation is held once more. */}}
{{- define "troupe.crds" -}}
{{- $before := lookup "v1" "ConfigMap" .Release.Namespace (include "troupe.name" .) | dig "metadata" "annotations" "troupe/crds" "" }}
{{- $names := list }}
{{- range $family := ternary .Values.families list .Values.crds.install }}
{{- range $.Files.Get (printf "generated/%s/crds/crds.yaml" $family) | splitList "\n---\n" | rest }}
{{- $names = append $names (include "troupe.crdName" .) }}
{{- end }}
{{- end }}
{{- range splitList "," $before | compact }}
{{- $live := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" . }}
{{- if and $live (ne (dig "metadata" "annotations" "helm.sh/resource-policy" "" $live) "keep") }}
{{- $names = append $names . }}
{{- end }}
{{- end }}
{{- uniq $names | join "," }}
{{- end }}

{{/* A role and its binding, from a dict of root, name, rules, accounts and namespace, which is "" for the whole
cluster. */}}
{{- define "troupe.role" }}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $name := printf "%s-%s" (include "troupe.prefix" .root) .name }}
{{- $metadata := include "troupe.metadata" (dict "root" .root "name" $name "namespace" .namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{ $metadata }}
rules: {{ toJson .rules }}
{{- with .accounts }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{ $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name | quote }}}
subjects:
{{- range . }}
- {kind: ServiceAccount, namespace: {{ .namespace | quote }}, name: {{ .name | quote }}}
{{- end }}
{{- end }}
{{- end }}
