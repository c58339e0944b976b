# Written by ./dev manifests.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: troupe-efa
rules:
  - apiGroups:
      - ""
    resources:
      - configmaps
    verbs:
      - create
      - delete
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - ""
    resources:
      - nodes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apps
    resources:
      - daemonsets
    verbs:
      - create
      - delete
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - efa.fms.io
    resources:
      - efadrivers
      - gdrdrvdrivers
    verbs:
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - efa.fms.io
    resources:
      - efadrivers/status
      - gdrdrvdrivers/status
    verbs:
      - patch
      - update
  - apiGroups:
      - efa.fms.io
    resources:
      - efadrivers/finalizers
      - gdrdrvdrivers/finalizers
    verbs:
      - update
  - apiGroups:
      - events.k8s.io
    resources:
      - events
    verbs:
      - create
      - patch
  - apiGroups:
      - kmm.sigs.x-k8s.io
    resources:
      - modules
    verbs:
      - create
      - delete
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - nfd.k8s-sigs.io
    resources:
      - nodefeaturerules
    verbs:
      - create
      - delete
      - get
      - list
      - watch
  - apiGroups:
      - nfd.openshift.io
    resources:
      - nodefeaturerules
    verbs:
      - create
      - delete
      - get
      - list
      - watch
  - apiGroups:
      - security.openshift.io
    resources:
      - securitycontextconstraints
    verbs:
      - create
      - delete
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: troupe-efa
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: troupe-efa
subjects:
  - kind: ServiceAccount
    name: troupe
    namespace: troupe-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: troupe-efa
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
      - "404c0370.fms.io"
    resources:
      - leases
    verbs:
      - get
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: troupe-efa
  namespace: troupe-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: troupe-efa
subjects:
  - kind: ServiceAccount
    name: troupe
    namespace: troupe-system
