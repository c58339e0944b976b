apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: troupe, namespace: troupe-system}
spec:
  selector: {matchLabels: {app.kubernetes.io/name: troupe}}
  endpoints: [{port: metrics}]
