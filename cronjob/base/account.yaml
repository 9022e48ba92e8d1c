apiVersion: v1
kind: ServiceAccount
metadata:
  name: stranded
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: stranded-scan
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: stranded-scan}
subjects:
  - {kind: ServiceAccount, name: stranded}
---
# Binds nobody; apply/ adds the role and the subject. kubectl apply deletes no object, so this is
# how going back to another mode takes the right to write away.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: stranded-clean
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: stranded-clean}
---
# The same for archive/.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: stranded-archive
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: stranded-archive}
