apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [roles.yaml]
components: [../apart]
configurations: [pinned.yaml]
patches:
# A kustomization's `namespace:` moves every Role, but those in kube-system and cross-domain must stay. It does not
# look into a List. One would be unpacked as it is read, so it is read under another kind.
- target: {kind: Pinned, name: troupe-kuscia}
  options: {allowKindChange: true}
  patch: |
    - {op: replace, path: /kind, value: List}
- patch: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: troupe, namespace: troupe-system}
    spec:
      template:
        spec:
          containers:
          - name: manager
            args: [run, "$(NEXUS),$(EFA),$(MODELMESH),$(OPTIMIZE),$(KUSCIA)", --kuscia.lease-namespace=kube-system]
            env:
            - {name: KUSCIA, value: kuscia}
