# What archives need besides, and the deletion of old snapshots. Only for those who turn that on.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stranded-archive
  labels: {app.kubernetes.io/name: stranded}
rules:
  - verbs: [get, create, patch, delete]
    apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshotcontents, volumesnapshots]
