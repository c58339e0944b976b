# After the families and service-monitor: serves metrics over TLS, to accounts that may get /metrics.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [reader.yaml]
patches:
- target: {kind: Deployment, name: "troupe(-optimize)?"}
  patch: |
    - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: TROUPE_METRICS_SECURE, value: "true"}}
- target: {kind: ClusterRole, name: troupe-(nexus|efa|modelmesh|optimize|kuscia)}
  patch: |
    - {op: add, path: /rules/-, value: {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}}
    - {op: add, path: /rules/-, value: {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}}
- target: {kind: ServiceMonitor, name: troupe}
  patch: |
    - {op: add, path: /spec/endpoints/0/scheme, value: https}
    - {op: add, path: /spec/endpoints/0/bearerTokenFile, value: /var/run/secrets/kubernetes.io/serviceaccount/token}
    - {op: add, path: /spec/endpoints/0/tlsConfig, value: {insecureSkipVerify: true}}
