# Written by ./dev manifests.
families: []
fullnameOverride: ""
image:
  repository: troupe
  tag: latest
  digest: ""
  pullPolicy: ""
imagePullSecrets: []
replicas: 2
resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 512Mi}
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
priorityClassName: ""
commonLabels: {}
podLabels: {}
podAnnotations: {}
runAsUser: 65532
probes:
  startup: {periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 60}
  liveness: {periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 6}
  readiness: {periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 3}
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1
  minAvailable: ""
networkPolicy:
  enabled: false
  metricsFrom:
  - namespaceSelector: {matchLabels: {metrics: enabled}}
  ingress: []
  egress: []
watchNamespaces: []
leaseNamespace: ""
config: {}
env: []
envFrom: []
extraRules: []
crds:
  install: true
serviceAccount:
  annotations: {}
credentialPlugin:
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 256Mi}
extraVolumes: []
extraVolumeMounts: []
optimize:
  inherit: true
  extraRules: []
  allowTargets: []
  env: []
  envFrom: []
  extraVolumes: []
  extraVolumeMounts: []
  podLabels: {}
  podAnnotations: {}
  serviceAccount:
    annotations: {}
  resources: {}
modelmesh:
  namespace: ""
  namespaceScope: false
  webhook: true
webhookCertificate:
  source: manager
  issuerRef: {}
  secretName: ""
  caBundle: ""
metrics:
  secure: false
  secretName: ""
  readers: []
serviceMonitor:
  enabled: false
  labels: {}
  interval: ""
prometheusRule:
  enabled: false
  labels: {}
grafanaDashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}
