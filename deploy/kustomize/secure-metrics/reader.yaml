apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: troupe-metrics-reader, labels: {app.kubernetes.io/part-of: troupe}}
rules: [{nonResourceURLs: [/metrics], verbs: [get]}]
