# Moves Optimize to a manager and an account of its own. Every other family's component includes this. It patches
# both the layout and what Optimize's component makes of it, so that their order does not matter.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- patch: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: troupe-layout}
    data: {familyInMainManager: "", ownManagerIsLeftOut: "false", account: troupe-optimize}
- patch: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: troupe, namespace: troupe-system}
    spec: {template: {spec: {containers: [{name: manager, env: [{name: OPTIMIZE, value: ""}]}]}}}
- target: {labelSelector: app.kubernetes.io/name=troupe-optimize}
  patch: |
    - {op: replace, path: /metadata/annotations/config.kubernetes.io~1local-config, value: "false"}
- target: {kind: "(Cluster)?RoleBinding", name: troupe-optimize}
  patch: |
    - {op: replace, path: /subjects/0/name, value: troupe-optimize}
