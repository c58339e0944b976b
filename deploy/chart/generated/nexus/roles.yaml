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
      - delete
      - get
      - list
      - update
      - watch
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
  - apiGroups:
      - science.sneaksanddata.com
    resources:
      - algorithms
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
      - algorithms/status
      - machinelearningalgorithms/status
      - nexusalgorithmtemplates/status
      - nexusalgorithmworkgroups/status
    verbs:
      - patch
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: troupe-nexus
  namespace: leases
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
