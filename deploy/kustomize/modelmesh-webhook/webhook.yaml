apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: troupe-modelmesh
  labels: {app.kubernetes.io/name: troupe, app.kubernetes.io/part-of: troupe}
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
