# Alone, Optimize runs in the manager `troupe`. Beside another family it has `troupe-optimize`: see ../apart.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [manager.yaml, roles.yaml]
patches:
- patch: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: troupe-optimize, namespace: troupe-system}
    spec: {template: {spec: {containers: [{name: manager, env: [{name: OPTIMIZE, value: optimize}]}]}}}
- target: {labelSelector: app.kubernetes.io/name=troupe-optimize}
  patch: |
    - {op: add, path: /metadata/annotations/config.kubernetes.io~1local-config, value: "true"}
replacements:
- source: {kind: ConfigMap, name: troupe-layout, fieldPath: data.familyInMainManager}
  targets:
  - select: {kind: Deployment, labelSelector: app.kubernetes.io/name=troupe}
    fieldPaths: ["spec.template.spec.containers.[name=manager].env.[name=^OPTIMIZE$].value"]
- source: {kind: ConfigMap, name: troupe-layout, fieldPath: data.ownManagerIsLeftOut}
  targets:
  - select: {labelSelector: app.kubernetes.io/name=troupe-optimize}
    fieldPaths: ["metadata.annotations.[config.kubernetes.io/local-config]"]
- source: {kind: ConfigMap, name: troupe-layout, fieldPath: data.account}
  targets:
  - {select: {kind: ClusterRoleBinding, name: troupe-optimize}, fieldPaths: [subjects.0.name]}
  - {select: {kind: RoleBinding, name: troupe-optimize}, fieldPaths: [subjects.0.name]}
