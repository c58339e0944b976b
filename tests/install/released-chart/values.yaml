# Any of nexus, efa, modelmesh, optimize and kuscia.
families: []

# Build it with ./dev image, and push it where the cluster can pull it.
image: troupe:latest
imagePullSecrets: []
replicas: 2
resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 512Mi}
nodeSelector: {}
tolerations: []
# Null on OpenShift, which picks the user itself.
runAsUser: 65532

# Watch only these, with Roles in them rather than ClusterRoles. Kuscia cannot.
watchNamespaces: []
# Where the Leases are, if not in the release's namespace. Kuscia's original uses kube-system.
leaseNamespace: ""
# The config file, with a section for each family.
config: {}
env: []
envFrom: []
# Further rules for the whole cluster, such as those for the targets of Optimize's patches.
extraRules: []

crds:
  # Turn this off to keep an original operator's. Uninstalling never removes them.
  install: true

serviceAccount:
  annotations: {}

# An init container that copies an exec credential plugin to /plugins, which is on the manager's PATH.
credentialPlugin: {}
#  image: example.com/aws-iam-authenticator:1
#  command: [cp, /aws-iam-authenticator, /plugins/]
extraVolumes: []
extraVolumeMounts: []

serviceMonitor: false

modelmesh:
  # Serve only the release's namespace.
  namespaceScope: false
  webhook: true
