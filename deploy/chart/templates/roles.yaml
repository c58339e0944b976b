{{- include "troupe.settleValues" . }}
{{- $home := .Release.Namespace }}
{{- $extra := list }}
{{- $reviewers := list }}
{{- range $manager := include "troupe.managers" . | fromJsonArray }}
{{- $config := .config }}
{{- $accounts := list (dict "namespace" $home "name" .name) }}
{{- if or (eq .app "troupe") $.Values.optimize.inherit }}{{ $extra = concat $extra $accounts }}{{ end }}
{{- if eq (get $config "metrics-secure" | toString) "true" }}{{ $reviewers = concat $reviewers $accounts }}{{ end }}

{{- range $family := .families }}
{{- $own := get $config $family | default dict }}
{{- $watched := get $config "watch-namespaces" | join "," | splitList "," | compact }}
{{- $file := ternary "roles" "roles-watched" (empty $watched) }}
{{- if and (eq $family "modelmesh") $.Values.modelmesh.namespaceScope }}{{ $file = "roles-namespace-scope" }}{{ end }}
{{- $text := $.Files.Get (printf "generated/%s/%s.yaml" $family $file) }}
{{- if not $text }}{{ fail (printf "%s works in every namespace, so watchNamespaces must be empty" $family) }}{{ end }}
{{- with get $own "lease-name" }}{{ $text = replace "- kuscia-controller-manager\n" (printf "- %q\n" .) $text }}{{ end }}
{{- with get $own "controller-namespace" }}{{ $watched = list . }}{{ end }}
{{- if eq $family "efa" }}{{ $watched = append $watched (get $own "operator-namespace" | default $home) | uniq }}{{ end }}
{{- /* The namespaces for which those of the generated roles stand. */}}
{{- $places := dict
  "watched" $watched
  "leases" (list (get $own "lease-namespace" | default (get $config "leader-election-namespace") | default $home))
  "shard-secrets" (list (get $own "shard-secrets") | compact)
  "cluster-api-secrets" (list (get $own "cluster-api-secrets") | compact)
  "mesh-home" (list (include "troupe.meshNamespace" $)) }}
{{- range splitList "\n---\n" $text | rest }}
{{- $role := fromYaml . }}
{{- $in := $role.metadata.namespace | default "" }}
{{- $name := ternary (printf "%s-%s" $family $in) $family (hasKey $places $in) }}
{{- range ternary (get $places $in) (list $in) (hasKey $places $in) }}
{{- include "troupe.role" (dict "root" $ "name" $name "namespace" . "rules" $role.rules "accounts" $accounts) }}
{{- end }}
{{- end }}
{{- end }}

{{- if has "optimize" .families }}
{{- with $.Values.optimize.extraRules }}
{{- include "troupe.role" (dict "root" $ "name" "optimize-extra" "namespace" "" "rules" . "accounts" $accounts) }}
{{- end }}
{{- end }}

{{- if and (has "modelmesh" .families) (eq (include "troupe.certificateSource" $) "manager") }}
{{- $secret := list (printf "%s-webhook-tls" .name) }}
{{- $rules := list
  (dict "apiGroups" (list "") "resources" (list "secrets") "verbs" (list "create"))
  (dict "apiGroups" (list "") "resources" (list "secrets") "verbs" (list "get" "update") "resourceNames" $secret) }}
{{- include "troupe.role" (dict "root" $ "name" "webhook" "namespace" $home "rules" $rules "accounts" $accounts) }}
{{- $rules = list (dict
  "apiGroups" (list "admissionregistration.k8s.io")
  "resources" (list "mutatingwebhookconfigurations" "validatingwebhookconfigurations")
  "resourceNames" (get $config "webhook-configurations" | join "," | splitList ",")
  "verbs" (list "get" "patch")) }}
{{- include "troupe.role" (dict "root" $ "name" "webhook" "namespace" "" "rules" $rules "accounts" $accounts) }}
{{- end }}
{{- end }}

{{- with .Values.extraRules }}
{{- include "troupe.role" (dict "root" $ "name" "extra" "namespace" "" "rules" . "accounts" $extra) }}
{{- end }}

{{- with $reviewers }}
{{- $rules := list
  (dict "apiGroups" (list "authentication.k8s.io") "resources" (list "tokenreviews") "verbs" (list "create"))
  (dict "apiGroups" (list "authorization.k8s.io") "resources" (list "subjectaccessreviews") "verbs" (list "create")) }}
{{- include "troupe.role" (dict "root" $ "name" "metrics-review" "namespace" "" "rules" $rules "accounts" .) }}
{{- $rules = list (dict "nonResourceURLs" (list "/metrics") "verbs" (list "get")) }}
{{- include "troupe.role" (dict "root" $ "name" "metrics-reader" "namespace" "" "rules" $rules "accounts" $.Values.metrics.readers) }}
{{- end }}
