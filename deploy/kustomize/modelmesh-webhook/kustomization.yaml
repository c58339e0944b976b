# Needs cert-manager.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [webhook.yaml]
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
            volumeMounts: [{name: webhook, mountPath: /tmp/k8s-webhook-server/serving-certs}]
          volumes: [{name: webhook, secret: {secretName: troupe-webhook}}]
