apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: troupe, namespace: troupe-system}
spec: {selfSigned: {}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: troupe-webhook, namespace: troupe-system}
spec:
  secretName: troupe-webhook
  dnsNames: [troupe.troupe-system.svc]
  issuerRef: {name: troupe}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: troupe-modelmesh
  annotations: {cert-manager.io/inject-ca-from: troupe-system/troupe-webhook}
webhooks:
- name: servingruntime.modelmesh-webhook-server.default
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  clientConfig:
    service: {namespace: troupe-system, name: troupe, path: /validate-serving-modelmesh-io-v1alpha1-servingruntime}
  rules:
  - apiGroups: [serving.kserve.io]
    apiVersions: [v1alpha1]
    operations: [CREATE, UPDATE]
    resources: [servingruntimes, clusterservingruntimes]
