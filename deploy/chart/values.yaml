# Any of nexus, efa, modelmesh, optimize and kuscia.
families: []
# Names the objects, in place of the release's name.
fullnameOverride: ""

# Build it with ./dev image, and push it where the cluster can pull it. A whole reference as a string works too.
image:
  repository: troupe
  # Quote one such as "1.10", which YAML would read as 1.1.
  tag: latest
  # Outranks the tag.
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
# If empty, replicas prefer different nodes.
topologySpreadConstraints: []
priorityClassName: ""
# On every object.
commonLabels: {}
podLabels: {}
podAnnotations: {}
# Null on OpenShift, which picks the user itself.
runAsUser: 65532

probes:
  startup: {periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 60}
  liveness: {periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 6}
  readiness: {periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 3}

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1
  # Outranks maxUnavailable.
  minAvailable: ""

networkPolicy:
  enabled: false
  # The peers that may reach the metrics. The webhook is open to all, since no selector names the API server.
  metricsFrom:
  - namespaceSelector: {matchLabels: {metrics: enabled}}
  # Further ingress rules, such as a sidecar's.
  ingress: []
  # If there are any, all other egress is refused.
  egress: []

# Watch only these, with Roles in them rather than ClusterRoles. Kuscia cannot.
watchNamespaces: []
# Where the Leases are, if not in the release's namespace. Kuscia's is in config.kuscia.lease-namespace.
leaseNamespace: ""
# The config file, with a section for each family.
config: {}
env: []
envFrom: []
# Further rules for the whole cluster.
extraRules: []

crds:
  # Turn this off to keep an original operator's. The chart never removes one, or replaces one that others wrote.
  install: true

serviceAccount:
  annotations: {}

# An init container that copies an exec credential plugin to /plugins, which is on the manager's PATH.
credentialPlugin:
  # image: example.com/aws-iam-authenticator:1
  # command: [cp, /aws-iam-authenticator, /plugins/]
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 256Mi}
extraVolumes: []
extraVolumeMounts: []

# Beside other families, Optimize has a Deployment and an account of its own, which alone get these.
optimize:
  # Whether it also gets extraRules, envFrom, and those of env that it reads.
  inherit: true
  extraRules: []
  # Cluster-scoped objects that any Experiment may name, as KIND[.GROUP][/NAME]. They need a rule too.
  allowTargets: []
  env: []
  envFrom: []
  extraVolumes: []
  extraVolumeMounts: []
  podLabels: {}
  podAnnotations: {}
  serviceAccount:
    annotations: {}
  # If empty, those above.
  resources: {}

modelmesh:
  # Where its configuration and etcd Secret are, if not in the release's namespace. To replace the original, name
  # the one that it ran in.
  namespace: ""
  # Serve only that namespace.
  namespaceScope: false
  webhook: true

webhookCertificate:
  # manager, cert-manager or secret.
  source: manager
  # For cert-manager. If empty, the chart makes a self-signed Issuer.
  issuerRef: {}
  # For secret: the Secret with tls.crt and tls.key, and the PEM of the CA that signed it.
  secretName: ""
  caBundle: ""

metrics:
  # Serve them over TLS, and only to accounts that may get /metrics.
  secure: false
  # A Secret with tls.crt, tls.key and ca.crt for RELEASE.NAMESPACE.svc. If empty, the certificate is self-signed.
  secretName: ""
  # ServiceAccounts to give that right, each as {namespace, name}.
  readers: []

# These two need the Prometheus operator.
serviceMonitor:
  enabled: false
  labels: {}
  interval: ""
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap for Grafana's dashboard sidecar.
grafanaDashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}
