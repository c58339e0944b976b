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
            - {name: NEXUS, value: nexus}
            - {name: NEXUS__SHARD_SECRETS, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: NEXUS__CONTROLLER_NAMESPACE, value: ""}
