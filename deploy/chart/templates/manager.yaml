{{- include "troupe.settleValues" . }}
{{- range include "troupe.managers" . | fromJsonArray }}
{{- $of := dict "root" $ "name" .name "app" .app }}
{{- $selector := include "troupe.selector" $of }}
{{- $ports := include "troupe.ports" .config | fromJson }}
{{- $servesWebhook := has "modelmesh" .families }}
{{- $certificate := and $servesWebhook (include "troupe.certificateSource" $) | default "" }}
{{- $mountsCertificate := has $certificate (list "cert-manager" "secret") }}
{{- $metricsSecret := and $.Values.metrics.secure $.Values.metrics.secretName }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{ include "troupe.metadata" (dict "root" $ "name" .name "app" .app "annotations" .serviceAccount.annotations) }}
---
apiVersion: v1
kind: ConfigMap
{{- $held := dict }}
{{- if eq .app "troupe" }}{{ $_ := set $held "troupe/crds" (include "troupe.crds" $) }}{{ end }}
metadata: {{ include "troupe.metadata" (dict "root" $ "name" .name "app" .app "annotations" $held) }}
data:
  config.yaml: {{ toYaml .config | quote }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{ include "troupe.metadata" $of }}
spec:
  replicas: {{ $.Values.replicas }}
  selector: {matchLabels: {{ $selector }}}
  template:
    metadata:
      labels: {{ include "troupe.labels" (dict "root" $ "app" .app "labels" .podLabels) }}
      annotations: {{ merge (dict "checksum/config" (toYaml .config | sha256sum)) .podAnnotations | toJson }}
    spec:
      serviceAccountName: {{ .name | quote }}
      terminationGracePeriodSeconds: 45
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
      {{- $byNode := dict "maxSkew" 1 "topologyKey" "kubernetes.io/hostname" "whenUnsatisfiable" "ScheduleAnyway" }}
      {{- range $.Values.topologySpreadConstraints | default (list $byNode) }}
      - {{ merge (dict "labelSelector" (.labelSelector | default (dict "matchLabels" (fromJson $selector)))) . | toJson }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
        {{- with $.Values.runAsUser }}
        runAsUser: {{ int . }}
        {{- end }}
      {{- $restricted := "{allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}" }}
      {{- if .credentialPlugin.image }}
      initContainers:
      - name: credential-plugin
        image: {{ .credentialPlugin.image | quote }}
        {{- with .credentialPlugin.command }}
        command: {{ toJson . }}
        {{- end }}
        securityContext: {{ $restricted }}
        resources: {{ toJson .credentialPlugin.resources }}
        volumeMounts: [{name: plugins, mountPath: /plugins}]
      {{- end }}
      containers:
      - name: manager
        image: {{ include "troupe.image" $ | quote }}
        {{- with and (kindIs "map" $.Values.image) $.Values.image.pullPolicy }}
        imagePullPolicy: {{ . }}
        {{- end }}
        args: [run, {{ join "," .families | quote }}, --config=/etc/troupe/config.yaml]
        securityContext: {{ $restricted }}
        resources: {{ .resources | default dict | toJson }}
        ports:
        - {name: metrics, containerPort: {{ $ports.metrics }}}
        {{- if ne $ports.probes $ports.metrics }}
        - {name: probes, containerPort: {{ $ports.probes }}}
        {{- end }}
        {{- if $servesWebhook }}
        - {name: webhook, containerPort: {{ $ports.webhook }}}
        {{- end }}
        {{- $probed := ternary "metrics" "probes" (eq $ports.probes $ports.metrics) }}
        {{- range $probe, $path := dict "startup" "/healthz" "liveness" "/healthz" "readiness" "/readyz" }}
        {{ $probe }}Probe: {{ merge (dict "httpGet" (dict "path" $path "port" $probed)) (get $.Values.probes $probe) | toJson }}
        {{- end }}
        {{- with .envFrom }}
        envFrom: {{ toJson . }}
        {{- end }}
        {{- $implied := dict "HOME" "/tmp" }}
        {{- if and (has "nexus" .families) (not (dig "nexus" "controller-namespace" "" .config)) }}
        {{- $_ := set $implied "NEXUS__CONTROLLER_NAMESPACE" "" }}
        {{- end }}
        {{- if and (has "efa" .families) (not (dig "efa" "operator-namespace" "" .config)) }}
        {{- $_ := set $implied "OPERATOR_NAMESPACE" $.Release.Namespace }}
        {{- end }}
        {{- if has "modelmesh" .families }}
        {{- $_ := set $implied "NAMESPACE" (include "troupe.meshNamespace" $) }}
        {{- $_ := set $implied "NAMESPACE_SCOPE" (toString $.Values.modelmesh.namespaceScope) }}
        {{- $_ := set $implied "CONTROLLER_DEPLOYMENT" (printf "%s-mesh-owner" .name) }}
        {{- end }}
        {{- /* Server-side apply refuses a name that comes twice, so only its last value is written. */}}
        {{- $last := dict }}
        {{- range $index, $variable := .env }}{{ $_ := set $last .name $index }}{{ end }}
        env:
        {{- range $name, $value := $implied }}
        {{- if not (hasKey $last $name) }}
        - {name: {{ $name }}, value: {{ quote $value }}}
        {{- end }}
        {{- end }}
        {{- range $index, $variable := .env }}
        {{- if eq (get $last .name) $index }}
        - {{ toJson . }}
        {{- end }}
        {{- end }}
        volumeMounts:
        - {name: config, mountPath: /etc/troupe}
        - {name: plugins, mountPath: /plugins, readOnly: true}
        - {name: tmp, mountPath: /tmp}
        {{- if $mountsCertificate }}
        - {name: webhook, mountPath: /tmp/k8s-webhook-server/serving-certs}
        {{- end }}
        {{- if $metricsSecret }}
        - {name: metrics-certificate, mountPath: /etc/troupe-metrics}
        {{- end }}
        {{- range .extraVolumeMounts }}
        - {{ toJson . }}
        {{- end }}
      volumes:
      - {name: config, configMap: {name: {{ .name | quote }}}}
      - {name: plugins, emptyDir: {}}
      - {name: tmp, emptyDir: {}}
      {{- if $mountsCertificate }}
      - {name: webhook, secret: {secretName: {{ include "troupe.certificateSecret" $ | quote }}}}
      {{- end }}
      {{- with $metricsSecret }}
      - {name: metrics-certificate, secret: {secretName: {{ quote . }}}}
      {{- end }}
      {{- range .extraVolumes }}
      - {{ toJson . }}
      {{- end }}
---
apiVersion: v1
kind: Service
metadata: {{ include "troupe.metadata" $of }}
spec:
  selector: {{ $selector }}
  # One family that is not ready must not take away another's webhook, or the metrics.
  publishNotReadyAddresses: true
  ports:
  - {name: metrics, port: 8080, targetPort: metrics}
  {{- if $servesWebhook }}
  - {name: webhook, port: 443, targetPort: webhook}
  {{- end }}
{{- with $.Values.podDisruptionBudget }}
{{- if .enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{ include "troupe.metadata" $of }}
spec:
  selector: {matchLabels: {{ $selector }}}
  {{- $bound := ternary "maxUnavailable" "minAvailable" (eq (toString .minAvailable) "") }}
  {{ $bound }}: {{ get . $bound | toJson }}
  # A replica is unready while a right or a CRD is missing, and that must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
{{- end }}
{{- end }}
{{- with $.Values.networkPolicy }}
{{- if .enabled }}
{{- $ingress := .ingress }}
{{- if $servesWebhook }}{{ $ingress = prepend $ingress (dict "ports" (list (dict "port" "webhook"))) }}{{ end }}
{{- /* A rule without peers would admit everyone. */}}
{{- with .metricsFrom }}{{ $ingress = prepend $ingress (dict "from" . "ports" (list (dict "port" "metrics"))) }}{{ end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{ include "troupe.metadata" $of }}
spec:
  podSelector: {matchLabels: {{ $selector }}}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  {{- with $ingress }}
  ingress: {{ toJson . }}
  {{- end }}
  {{- with .egress }}
  egress: {{ toJson . }}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
