apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: troupe, namespace: troupe-system, labels: {app.kubernetes.io/part-of: troupe}}
spec:
  podSelector:
    matchExpressions: [{key: app.kubernetes.io/name, operator: In, values: [troupe, troupe-optimize]}]
  policyTypes: [Ingress]
  ingress:
  - from: [{namespaceSelector: {matchLabels: {metrics: enabled}}}]
    ports: [{port: metrics}]
  # Open to all, since no selector names the API server.
  - ports: [{port: webhook}]
