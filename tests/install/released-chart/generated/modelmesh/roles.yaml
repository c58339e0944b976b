# Written by ./dev manifests.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: troupe-modelmesh
rules:
  - apiGroups:
      - ""
    resources:
      - configmaps
      - secrets
      - services
    verbs:
      - create
      - delete
      - get
      - list
      - update
      - watch
  - apiGroups:
      - ""
    resources:
      - endpoints
      - namespaces
      - persistentvolumeclaims
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - namespaces/finalizers
      - services/finalizers
    verbs:
      - update
  - apiGroups:
      - apps
    resources:
      - deployments
    verbs:
      - create
      - delete
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - autoscaling
    resources:
      - horizontalpodautoscalers
    verbs:
      - create
      - delete
      - get
      - list
      - update
      - watch
  - apiGroups:
      - events.k8s.io
    resources:
      - events
    verbs:
      - create
      - patch
  - apiGroups:
      - monitoring.coreos.com
    resources:
      - servicemonitors
    verbs:
      - create
      - delete
      - get
      - list
      - update
      - watch
  - apiGroups:
      - serving.kserve.io
    resources:
      - clusterservingruntimes
      - inferenceservices
      - predictors
      - servingruntimes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - serving.kserve.io
    resources:
      - inferenceservices/status
      - predictors/status
    verbs:
      - patch
      - update
  - apiGroups:
      - serving.kserve.io
    resources:
      - clusterservingruntimes/finalizers
      - servingruntimes/finalizers
    verbs:
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: troupe-modelmesh
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: troupe-modelmesh
subjects:
  - kind: ServiceAccount
    name: troupe
    namespace: troupe-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: troupe-modelmesh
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
      - modelmesh-controller-leader-lock
    resources:
      - leases
    verbs:
      - get
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: troupe-modelmesh
  namespace: troupe-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: troupe-modelmesh
subjects:
  - kind: ServiceAccount
    name: troupe
    namespace: troupe-system
