{{/* The release's managers, as JSON. Optimize acts on whatever an Experiment names, so beside other families it
runs apart, and gets neither their rights nor their credentials. */}}
{{- define "troupe.managers" -}}
{{- $values := .Values }}
{{- $name := include "troupe.name" . }}
{{- $others := without $values.families "optimize" }}
{{- $main := pick $values "env" "envFrom" "extraVolumes" "extraVolumeMounts" "podLabels" "podAnnotations" "serviceAccount" "resources" "credentialPlugin" | deepCopy }}
{{- $_ := merge $main (dict "name" $name "app" "troupe" "families" ($others | default $values.families)) }}
{{- $managers := list $main }}
{{- if has "optimize" $values.families }}
{{- $optimize := $main }}
{{- if $others }}
{{- $optimize = include "troupe.sharedWithOptimize" . | fromJson }}
{{- $_ := merge $optimize (dict "name" (printf "%s-optimize" $name) "app" "troupe-optimize" "families" (list "optimize")) }}
{{- $managers = append $managers $optimize }}
{{- end }}
{{- range list "env" "envFrom" "extraVolumes" "extraVolumeMounts" }}
{{- $_ := set $optimize . (concat (get $optimize .) (get $values.optimize .) | default list) }}
{{- end }}
{{- $_ := mergeOverwrite $optimize (pick $values.optimize "podLabels" "podAnnotations" "serviceAccount") }}
{{- with $values.optimize.resources }}{{ $_ := set $optimize "resources" . }}{{ end }}
{{- end }}
{{- range $managers }}
{{- $_ := set . "config" (include "troupe.config" (dict "root" $ "families" .families) | fromJson) }}
{{- end }}
{{- toJson $managers }}
{{- end }}

{{/* The part of the common values that Optimize gets when it runs apart. */}}
{{- define "troupe.sharedWithOptimize" -}}
{{- $values := .Values }}
{{- $shared := dict "resources" $values.resources "serviceAccount" dict "credentialPlugin" dict "envFrom" list }}

{{- $env := list }}
{{- if $values.optimize.inherit }}
{{- $read := "^((TROUPE|OPTIMIZE|STORMFORGE|NEW_RELIC|SSL_CERT|KUBERNETES_SERVICE)_.*|DATADOG_[^_].*|DD_(API|APP)_KEY|DEFAULT_SETUP_IMAGE.*|KUBECONFIG|TZ|(?i:(HTTPS?|NO)_PROXY))$" }}
{{- /* Backwards, since a value may refer to an earlier variable. */}}
{{- range reverse $values.env }}
{{- if or (regexMatch $read .name) (contains (printf "$(%s)" .name) (toJson $env)) }}{{ $env = prepend $env . }}{{ end }}
{{- end }}
{{- with $values.envFrom }}
{{- $_ := set $shared "envFrom" . }}
{{- /* The chart cannot see what those hold, but env outranks them. */}}
{{- range list "AWS_SECRET_ACCESS_KEY" "AWS_SESSION_TOKEN" "AZURE_CLIENT_SECRET" "AZURE_PASSWORD" "AAD_SERVICE_PRINCIPAL_CLIENT_SECRET" }}
{{- $env = append $env (dict "name" . "value" "") }}
{{- end }}
{{- end }}
{{- end }}
{{- $_ := set $shared "env" $env }}

{{- /* Of the volumes, only the system's CAs and those that its own settings name. */}}
{{- $paths := list (get $values.config "kubeconfig") (get $values.config "metrics-cert-dir") }}
{{- range $env }}{{ $paths = append $paths (.value | default "") }}{{ end }}
{{- $mounts := dict }}
{{- range $mount := $values.extraVolumeMounts }}
{{- $folder := printf "%s/" (clean $mount.mountPath) }}
{{- $needed := hasPrefix "/etc/ssl/certs/" $folder }}
{{- range $paths }}{{ $needed = or $needed (hasPrefix $folder (printf "%s/" .)) }}{{ end }}
{{- if $needed }}{{ $_ := set $mounts $mount.mountPath $mount }}{{ end }}
{{- end }}
{{- $mounted := list }}
{{- $_ := set $shared "extraVolumeMounts" list }}
{{- range $mounts }}
{{- $mounted = append $mounted .name }}
{{- $_ := set $shared "extraVolumeMounts" (append $shared.extraVolumeMounts .) }}
{{- end }}
{{- $_ := set $shared "extraVolumes" list }}
{{- range $values.extraVolumes }}
{{- if has .name $mounted }}{{ $_ := set $shared "extraVolumes" (append $shared.extraVolumes .) }}{{ end }}
{{- end }}

{{- $identity := "^(aadpodidbinding$|(azure\\.workload\\.identity|(iam|eks)\\.amazonaws\\.com|iam\\.gke\\.io|vault\\.hashicorp\\.com)/)" }}
{{- range $field := list "podLabels" "podAnnotations" }}
{{- $kept := dict }}
{{- range $key, $value := get $values $field }}
{{- if not (regexMatch $identity $key) }}{{ $_ := set $kept $key $value }}{{ end }}
{{- end }}
{{- $_ := set $shared $field $kept }}
{{- end }}
{{- toJson $shared }}
{{- end }}

{{/* One manager's config file as JSON, from a dict of root and families: the user's, over what the values imply. */}}
{{- define "troupe.config" -}}
{{- $values := .root.Values }}
{{- $home := .root.Release.Namespace }}
{{- $config := dict
  "leader-elect" true
  "leader-election-namespace" ($values.leaseNamespace | default $home)
  "wait-for-crds" true
  "metrics-bind-address" ":8080"
  "health-probe-bind-address" ":8081" }}
{{- with $values.watchNamespaces }}{{ $_ := set $config "watch-namespaces" . }}{{ end }}
{{- if $values.metrics.secure }}
{{- $_ := set $config "metrics-secure" true }}
{{- if $values.metrics.secretName }}{{ $_ := set $config "metrics-cert-dir" "/etc/troupe-metrics" }}{{ end }}
{{- end }}
{{- if has "nexus" .families }}{{ $_ := set $config "nexus" (dict "shard-secrets" $home) }}{{ end }}
{{- if has "kuscia" .families }}{{ $_ := set $config "kuscia" (dict "lease-namespace" "kube-system") }}{{ end }}
{{- if and (has "modelmesh" .families) (eq (include "troupe.certificateSource" .root) "manager") }}
{{- $_ := set $config "webhook-service" (printf "%s/%s" $home (include "troupe.name" .root)) }}
{{- $_ := set $config "webhook-configurations" (list (printf "%s-modelmesh" (include "troupe.prefix" .root))) }}
{{- end }}
{{- $_ := mergeOverwrite $config (deepCopy $values.config) }}
{{- /* The program refuses the section of a family that it does not run. */}}
{{- range $values.families }}{{ if not (has . $.families) }}{{ $_ := unset $config . }}{{ end }}{{ end }}
{{- if and (has "optimize" .families) $values.optimize.allowTargets }}
{{- $listed := get $config "allow-targets" | join "," | splitList "," | compact }}
{{- $_ := set $config "allow-targets" (concat $listed $values.optimize.allowTargets | uniq) }}
{{- end }}
{{- toJson $config }}
{{- end }}

{{/* The ports that a manager listens on as JSON, from its config. */}}
{{- define "troupe.ports" -}}
{{- $ports := dict "metrics" 8080 "probes" 8081 "webhook" 9443 }}
{{- range $name, $key := dict "metrics" "metrics" "probes" "health-probe" "webhook" "webhook" }}
{{- with get $ (printf "%s-bind-address" $key) | toString | splitList ":" | last | int }}{{ $_ := set $ports $name . }}{{ end }}
{{- end }}
{{- toJson $ports }}
{{- end }}
