{{- if .Values.crds.install }}
{{- range $family := .Values.families }}
{{- range $.Files.Get (printf "generated/%s/crds.yaml" $family) | splitList "\n---\n" | rest }}
{{- $crd := fromYaml . }}
{{- /* Deleting a CRD would delete every object of its kind. */}}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
{{- end }}
