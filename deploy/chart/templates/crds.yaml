{{- include "troupe.settleValues" . }}
{{- $held := include "troupe.crds" . | splitList "," }}
{{- range $path, $_ := .Files.Glob "generated/*/crds/crds.yaml" }}
{{- range $.Files.Get $path | splitList "\n---\n" | rest }}
{{- if has (include "troupe.crdName" .) $held }}
{{- $crd := fromYaml . }}
{{- /* One that someone else has written, such as a later KServe, is given back as it is. */}}
{{- with lookup $crd.apiVersion $crd.kind "" $crd.metadata.name }}
{{- $theirs := ne (dig "annotations" "meta.helm.sh/release-name" "" .metadata) $.Release.Name }}
{{- range .metadata.managedFields }}
{{- if and (hasKey (.fieldsV1 | default dict) "f:spec") (not (contains "helm" .manager)) }}{{ $theirs = true }}{{ end }}
{{- end }}
{{- if $theirs }}{{ $_ := set $crd "spec" .spec }}{{ end }}
{{- end }}
{{- /* Deleting a CRD would delete every object of its kind. */}}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
{{- $_ := set $crd.metadata "labels" (include "troupe.labels" (dict "root" $) | fromJson) }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
{{- end }}
