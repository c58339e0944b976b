apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name | quote }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
{{- range $family := .Values.families }}
{{- $file := ternary "roles" "roles-watched" (empty $.Values.watchNamespaces) }}
{{- if and (eq $family "modelmesh") $.Values.modelmesh.namespaceScope }}{{ $file = "roles-namespace-scope" }}{{ end }}
{{- $text := $.Files.Get (printf "generated/%s/%s.yaml" $family $file) }}
{{- if not $text }}{{ fail (printf "%s works in every namespace, so watchNamespaces must be empty" $family) }}{{ end }}
{{- range splitList "\n---\n" $text | rest }}
{{- $role := fromYaml . }}
{{- $in := $role.metadata.namespace | default "" }}
{{- $places := dict "watched" $.Values.watchNamespaces "troupe-system" (list $.Release.Namespace) }}
{{- $name := printf "%s%s" $family (get (dict "watched" "-watched" "troupe-system" "-own") $in) }}
{{- range $namespace := and $role.rules (get $places $in | default (list $in)) }}
{{- include "troupe.role" (dict "root" $ "name" $name "namespace" $namespace "rules" $role.rules) }}
{{- end }}
{{- end }}
{{- end }}
{{- with .Values.leaseNamespace }}
{{- $rule := dict "apiGroups" (list "coordination.k8s.io") "resources" (list "leases") "verbs" (list "get" "create" "update") }}
{{- include "troupe.role" (dict "root" $ "name" "leases" "namespace" . "rules" (list $rule)) }}
{{- end }}
{{- with .Values.extraRules }}
{{- include "troupe.role" (dict "root" $ "name" "extra" "namespace" "" "rules" .) }}
{{- end }}
