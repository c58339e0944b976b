{{- if and (has "modelmesh" .Values.families) .Values.modelmesh.namespaceScope }}
# In namespace scope a Deployment owns the mesh's Service. This one runs nothing, and outlasts the release.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-mesh-owner
  annotations: {helm.sh/resource-policy: keep}
spec:
  replicas: 0
  selector: {matchLabels: {app.kubernetes.io/name: {{ .Release.Name }}-mesh-owner}}
  template:
    metadata: {labels: {app.kubernetes.io/name: {{ .Release.Name }}-mesh-owner}}
    spec:
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
      - name: none
        image: {{ .Values.image | quote }}
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
{{- end }}
{{- if include "troupe.hasWebhook" . }}
{{- $name := printf "%s-webhook" .Release.Name }}
{{- $data := (lookup "v1" "Secret" .Release.Namespace $name).data }}
{{- if not $data }}
{{- $host := printf "%s.%s.svc" .Release.Name .Release.Namespace }}
{{- $authority := genCA $name 3650 }}
{{- $own := genSignedCert $name nil (list $host) 3650 $authority }}
{{- $data = dict "ca.crt" (b64enc $authority.Cert) "tls.crt" (b64enc $own.Cert) "tls.key" (b64enc $own.Key) }}
{{- end }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata: {name: {{ $name | quote }}}
data: {{ toJson $data }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: {{ .Release.Namespace }}-{{ .Release.Name }}-modelmesh}
webhooks:
- name: servingruntime.modelmesh-webhook-server.default
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  clientConfig:
    caBundle: {{ get $data "ca.crt" }}
    service:
      namespace: {{ .Release.Namespace | quote }}
      name: {{ .Release.Name | quote }}
      path: /validate-serving-modelmesh-io-v1alpha1-servingruntime
  {{- if .Values.modelmesh.namespaceScope }}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: {{ .Release.Namespace | quote }}}}
  {{- end }}
  rules:
  - apiGroups: [serving.kserve.io]
    apiVersions: [v1alpha1]
    operations: [CREATE, UPDATE]
    resources: [servingruntimes{{ if not .Values.modelmesh.namespaceScope }}, clusterservingruntimes{{ end }}]
{{- end }}
