apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: troupe, namespace: troupe-system, labels: {app.kubernetes.io/part-of: troupe}}
spec:
  selector:
    matchExpressions: [{key: app.kubernetes.io/name, operator: In, values: [troupe, troupe-optimize]}]
  endpoints: [{port: metrics}]
