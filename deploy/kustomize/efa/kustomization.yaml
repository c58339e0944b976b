apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [roles.yaml]
components: [../apart]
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
            - {name: EFA, value: efa}
            - {name: OPERATOR_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
