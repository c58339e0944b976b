apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: troupe-webhook, namespace: troupe-system, labels: {app.kubernetes.io/part-of: troupe}}
rules:
- {apiGroups: [""], resources: [secrets], verbs: [create]}
- {apiGroups: [""], resources: [secrets], resourceNames: [troupe-webhook-tls], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: troupe-webhook, namespace: troupe-system, labels: {app.kubernetes.io/part-of: troupe}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: troupe-webhook}
subjects: [{kind: ServiceAccount, name: troupe, namespace: troupe-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: troupe-webhook, labels: {app.kubernetes.io/part-of: troupe}}
rules:
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  resourceNames: [troupe-modelmesh]
  verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: troupe-webhook, labels: {app.kubernetes.io/part-of: troupe}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: troupe-webhook}
subjects: [{kind: ServiceAccount, name: troupe, namespace: troupe-system}]
