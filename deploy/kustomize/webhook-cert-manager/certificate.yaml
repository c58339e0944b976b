apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: troupe, namespace: troupe-system, labels: {app.kubernetes.io/part-of: troupe}}
spec: {selfSigned: {}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: troupe-webhook, namespace: troupe-system, labels: {app.kubernetes.io/part-of: troupe}}
spec:
  secretName: troupe-webhook
  dnsNames: [troupe.$(TROUPE_NAMESPACE).svc]
  issuerRef: {name: troupe}
