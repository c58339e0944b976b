# The manager makes and renews the certificate. For another source, add webhook-cert-manager or webhook-secret.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [webhook.yaml, roles.yaml]
patches:
- patch: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: troupe, namespace: troupe-system}
    spec:
      template:
        spec:
          containers:
          - name: manager
            env:
            - {name: WEBHOOK_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: TROUPE_WEBHOOK_SERVICE, value: $(WEBHOOK_NAMESPACE)/troupe}
            - {name: TROUPE_WEBHOOK_CONFIGURATIONS, value: troupe-modelmesh}
