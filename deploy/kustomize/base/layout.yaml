# Where Optimize runs: in the one manager, until the component `apart` changes this. It is not sent to the cluster.
apiVersion: v1
kind: ConfigMap
metadata:
  name: troupe-layout
  annotations: {config.kubernetes.io/local-config: "true"}
data:
  familyInMainManager: optimize
  ownManagerIsLeftOut: "true"
  account: troupe
