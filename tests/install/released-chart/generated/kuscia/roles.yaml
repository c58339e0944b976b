# Written by ./dev manifests.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: troupe-kuscia
rules:
  - apiGroups:
      - ""
    resources:
      - serviceaccounts/token
    verbs:
      - create
  - apiGroups:
      - ""
    resources:
      - pods
      - resourcequotas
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
      - configmaps
      - services
    verbs:
      - create
      - delete
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - serviceaccounts
    verbs:
      - create
      - get
      - list
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - create
      - get
      - list
      - patch
      - watch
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
      - nodes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - pods/finalizers
    verbs:
      - update
  - apiGroups:
      - apiextensions.k8s.io
    resourceNames:
      - taskresourcegroups.kuscia.secretflow
      - taskresources.kuscia.secretflow
      - domains.kuscia.secretflow
      - kusciatasks.kuscia.secretflow
      - appimages.kuscia.secretflow
      - domainroutes.kuscia.secretflow
      - gateways.kuscia.secretflow
      - clusterdomainroutes.kuscia.secretflow
      - kusciajobs.kuscia.secretflow
      - kusciadeployments.kuscia.secretflow
      - domaindatagrants.kuscia.secretflow
    resources:
      - customresourcedefinitions
    verbs:
      - get
  - apiGroups:
      - apps
    resources:
      - deployments
    verbs:
      - create
      - delete
      - get
      - list
      - update
      - watch
  - apiGroups:
      - kuscia.secretflow
    resources:
      - domaindatagrants
      - domaindatas
      - domainroutes
      - taskresourcegroups
    verbs:
      - create
      - delete
      - get
      - list
      - update
      - watch
  - apiGroups:
      - kuscia.secretflow
    resources:
      - interopconfigs
    verbs:
      - create
      - delete
      - get
      - list
      - watch
  - apiGroups:
      - kuscia.secretflow
    resources:
      - taskresources
    verbs:
      - create
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - kuscia.secretflow
    resources:
      - clusterdomainroutes
    verbs:
      - create
      - get
      - list
      - update
      - watch
  - apiGroups:
      - kuscia.secretflow
    resources:
      - kusciajobs
    verbs:
      - delete
      - get
      - list
      - update
      - watch
  - apiGroups:
      - kuscia.secretflow
    resources:
      - domains
    verbs:
      - get
      - list
      - update
      - watch
  - apiGroups:
      - kuscia.secretflow
    resources:
      - appimages
      - gateways
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - kuscia.secretflow
    resources:
      - clusterdomainroutes/status
      - domaindatagrants/status
      - domaindatas/status
      - domainroutes/status
      - domains/status
      - kusciajobs/status
      - taskresourcegroups/status
    verbs:
      - patch
      - update
  - apiGroups:
      - kuscia.secretflow
    resources:
      - clusterdomainroutes/finalizers
      - domains/finalizers
      - kusciajobs/finalizers
      - taskresourcegroups/finalizers
    verbs:
      - update
  - apiGroups:
      - rbac.authorization.k8s.io
    resourceNames:
      - domain-cluster-res
    resources:
      - clusterroles
    verbs:
      - bind
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - roles
    verbs:
      - bind
      - create
      - escalate
      - get
      - list
      - update
      - watch
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - clusterrolebindings
      - rolebindings
    verbs:
      - create
      - get
      - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: troupe-kuscia
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: troupe-kuscia
subjects:
  - kind: ServiceAccount
    name: troupe
    namespace: troupe-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: troupe-kuscia
  namespace: cross-domain
rules:
  - apiGroups:
      - kuscia.secretflow
    resources:
      - kusciatasks
    verbs:
      - create
      - delete
      - get
      - list
      - watch
  - apiGroups:
      - kuscia.secretflow
    resources:
      - kusciadeployments
    verbs:
      - get
      - list
      - update
      - watch
  - apiGroups:
      - kuscia.secretflow
    resources:
      - kusciadeployments/status
      - kusciatasks/status
    verbs:
      - patch
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: troupe-kuscia
  namespace: cross-domain
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: troupe-kuscia
subjects:
  - kind: ServiceAccount
    name: troupe
    namespace: troupe-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: troupe-kuscia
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
      - kuscia-controller-manager
    resources:
      - leases
    verbs:
      - get
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: troupe-kuscia
  namespace: troupe-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: troupe-kuscia
subjects:
  - kind: ServiceAccount
    name: troupe
    namespace: troupe-system
