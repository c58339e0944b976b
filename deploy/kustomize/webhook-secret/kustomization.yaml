# After modelmesh-webhook: takes the certificate from the Secret troupe-webhook. Patch its CA into the caBundle.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target: {group: rbac.authorization.k8s.io, name: troupe-webhook}
  patch: |
    {$patch: delete, apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: troupe-webhook}}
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
            - {name: WEBHOOK_NAMESPACE, $patch: delete}
            - {name: TROUPE_WEBHOOK_SERVICE, $patch: delete}
            - {name: TROUPE_WEBHOOK_CONFIGURATIONS, $patch: delete}
            volumeMounts: [{name: webhook, mountPath: /tmp/k8s-webhook-server/serving-certs}]
          volumes: [{name: webhook, secret: {secretName: troupe-webhook}}]
