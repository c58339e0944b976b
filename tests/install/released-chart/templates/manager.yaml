apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name | quote }}}
data:
  config.yaml: {{ include "troupe.config" . | quote }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name | quote }}}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {{ include "troupe.labels" . }}}
  template:
    metadata:
      labels: {{ include "troupe.labels" . }}
      annotations: {checksum/config: {{ include "troupe.config" . | sha256sum | quote }}}
    spec:
      serviceAccountName: {{ .Release.Name | quote }}
      terminationGracePeriodSeconds: 45
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector: {matchLabels: {{ include "troupe.labels" . }}}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
        {{- with .Values.runAsUser }}
        runAsUser: {{ int . }}
        {{- end }}
      {{- $restricted := "{allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}" }}
      {{- with .Values.credentialPlugin }}
      initContainers:
      - name: credential-plugin
        image: {{ .image | quote }}
        command: {{ toJson .command }}
        securityContext: {{ $restricted }}
        volumeMounts: [{name: plugins, mountPath: /plugins}]
      {{- end }}
      containers:
      - name: manager
        image: {{ .Values.image | quote }}
        args: [run, {{ join "," .Values.families | quote }}, --config=/etc/troupe/config.yaml]
        securityContext: {{ $restricted }}
        resources: {{ toJson .Values.resources }}
        ports:
        - {name: metrics, containerPort: 8080}
        - {name: probes, containerPort: 8081}
        - {name: webhook, containerPort: 9443}
        livenessProbe: {httpGet: {path: /healthz, port: probes}, periodSeconds: 20}
        readinessProbe: {httpGet: {path: /readyz, port: probes}}
        envFrom: {{ toJson .Values.envFrom }}
        env:
        - {name: HOME, value: /tmp}
        {{- if and (has "nexus" .Values.families) (not (dig "nexus" "controller-namespace" "" .Values.config)) }}
        - {name: NEXUS__CONTROLLER_NAMESPACE, value: ""}
        {{- end }}
        {{- if and (has "efa" .Values.families) (not (dig "efa" "operator-namespace" "" .Values.config)) }}
        - {name: OPERATOR_NAMESPACE, value: {{ .Release.Namespace | quote }}}
        {{- end }}
        {{- if has "modelmesh" .Values.families }}
        - {name: NAMESPACE, value: {{ .Release.Namespace | quote }}}
        - {name: NAMESPACE_SCOPE, value: {{ .Values.modelmesh.namespaceScope | quote }}}
        - {name: CONTROLLER_DEPLOYMENT, value: {{ printf "%s-mesh-owner" .Release.Name | quote }}}
        {{- end }}
        {{- range .Values.env }}
        - {{ toJson . }}
        {{- end }}
        volumeMounts:
        - {name: config, mountPath: /etc/troupe}
        - {name: plugins, mountPath: /plugins, readOnly: true}
        - {name: tmp, mountPath: /tmp}
        {{- if has "modelmesh" .Values.families }}
        - {name: mesh-defaults, mountPath: /etc/model-serving/config/default}
        {{- end }}
        {{- if include "troupe.hasWebhook" . }}
        - {name: webhook, mountPath: /tmp/k8s-webhook-server/serving-certs}
        {{- end }}
        {{- range .Values.extraVolumeMounts }}
        - {{ toJson . }}
        {{- end }}
      volumes:
      - {name: config, configMap: {name: {{ .Release.Name | quote }}}}
      - {name: plugins, emptyDir: {}}
      - {name: tmp, emptyDir: {}}
      {{- if has "modelmesh" .Values.families }}
      - {name: mesh-defaults, configMap: {name: model-serving-config-defaults, optional: true}}
      {{- end }}
      {{- if include "troupe.hasWebhook" . }}
      - {name: webhook, secret: {secretName: {{ printf "%s-webhook" .Release.Name | quote }}}}
      {{- end }}
      {{- range .Values.extraVolumes }}
      - {{ toJson . }}
      {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{ include "troupe.labels" . }}
spec:
  selector: {{ include "troupe.labels" . }}
  # One family that is not ready must not take away another's webhook, or the metrics.
  publishNotReadyAddresses: true
  ports:
  - {name: metrics, port: 8080, targetPort: metrics}
  - {name: webhook, port: 443, targetPort: webhook}
{{- if .Values.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: {{ .Release.Name | quote }}}
spec:
  selector: {matchLabels: {{ include "troupe.labels" . }}}
  endpoints: [{port: metrics}]
{{- end }}
