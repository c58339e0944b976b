{{- include "troupe.settleValues" . }}
{{- $name := include "troupe.name" . }}
{{- if and (has "modelmesh" .Values.families) .Values.modelmesh.namespaceScope }}
{{- $owner := printf "%s-mesh-owner" $name }}
{{- $keep := dict "helm.sh/resource-policy" "keep" }}
---
# In namespace scope a Deployment owns the mesh's Service. This one runs nothing, and outlasts the release.
apiVersion: apps/v1
kind: Deployment
metadata: {{ include "troupe.metadata" (dict "root" . "name" $owner "app" "troupe-mesh-owner" "namespace" (include "troupe.meshNamespace" .) "annotations" $keep) }}
spec:
  replicas: 0
  selector: {matchLabels: {app.kubernetes.io/name: {{ $owner }}}}
  template:
    metadata: {labels: {app.kubernetes.io/name: {{ $owner }}}}
    spec:
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
      - name: none
        image: {{ include "troupe.image" . | quote }}
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
{{- end }}
{{- with $source := include "troupe.certificateSource" . }}
{{- $certificate := $.Values.webhookCertificate }}
{{- $annotations := dict }}
{{- if eq $source "cert-manager" }}
{{- $metadata := include "troupe.metadata" (dict "root" $ "name" (printf "%s-webhook" $name)) }}
{{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s-webhook" $.Release.Namespace $name) }}
{{- if not $certificate.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{ $metadata }}
spec: {selfSigned: {}}
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{ $metadata }}
spec:
  secretName: {{ include "troupe.certificateSecret" $ | quote }}
  dnsNames: [{{ include "troupe.host" $ | quote }}]
  issuerRef: {{ $certificate.issuerRef | default (dict "name" (printf "%s-webhook" $name)) | toJson }}
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {{ include "troupe.metadata" (dict "root" $ "name" (printf "%s-modelmesh" (include "troupe.prefix" $)) "namespace" "" "annotations" $annotations) }}
webhooks:
- name: servingruntime.modelmesh-webhook-server.default
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  clientConfig:
    {{- if eq $source "secret" }}
    caBundle: {{ required "webhookCertificate.source is secret, so set its caBundle" $certificate.caBundle | b64enc }}
    {{- end }}
    service:
      namespace: {{ $.Release.Namespace | quote }}
      name: {{ $name | quote }}
      path: /validate-serving-modelmesh-io-v1alpha1-servingruntime
  {{- if $.Values.modelmesh.namespaceScope }}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: {{ include "troupe.meshNamespace" $ | quote }}}}
  {{- end }}
  rules:
  - apiGroups: [serving.kserve.io]
    apiVersions: [v1alpha1]
    operations: [CREATE, UPDATE]
    resources: [servingruntimes{{ if not $.Values.modelmesh.namespaceScope }}, clusterservingruntimes{{ end }}]
{{- end }}
