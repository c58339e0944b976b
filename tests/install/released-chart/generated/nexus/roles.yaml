# Written by ./dev manifests.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: troupe-nexus
rules:
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - create
      - patch
  - apiGroups:
      - ""
    resources:
      - configmaps
      - secrets
    verbs:
      - get
      - list
      - update
      - watch
  - apiGroups:
      - science.sneaksanddata.com
    resources:
      - machinelearningalgorithms
      - nexusalgorithmtemplates
      - nexusalgorithmworkgroups
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - science.sneaksanddata.com
    resources:
      - machinelearningalgorithms/status
      - nexusalgorithmtemplates/status
      - nexusalgorithmworkgroups/status
    verbs:
      - patch
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: troupe-nexus
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: troupe-nexus
subjects:
  - kind: ServiceAccount
    name: troupe
    namespace: troupe-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: troupe-nexus
  namespace: troupe-system
rules:
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - create
  - apiGroups:
      - coordination.k8s.io
    resourceNames:
      - nexus-configuration-controller
    resources:
      - leases
    verbs:
      - get
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: troupe-nexus
  namespace: troupe-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: troupe-nexus
subjects:
  - kind: ServiceAccount
    name: troupe
    namespace: troupe-system
