# What `clean --apply` and `restore` need besides.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stranded-clean
  labels: {app.kubernetes.io/name: stranded}
rules:
  - {verbs: [get, patch, delete, create], apiGroups: [""], resources: [persistentvolumeclaims]}
  - {verbs: [get, patch], apiGroups: [""], resources: [persistentvolumes]}
  - {verbs: [create], apiGroups: [""], resources: [events]}
  - {verbs: [get], apiGroups: [""], resources: [namespaces, pods]}
  - {verbs: [patch], apiGroups: [""], resources: [pods/resize]}
  - {verbs: [get], apiGroups: [apps], resources: [statefulsets, deployments]}
  - {verbs: [patch], apiGroups: [apps], resources: [statefulsets/scale, deployments/scale]}

  # The operators whose replica count a revert may lower.
  - {verbs: [get, patch], apiGroups: [acid.zalan.do], resources: [postgresqls]}
  - {verbs: [get, patch], apiGroups: [apps.nebula-graph.io], resources: [nebulaclusters]}
  - {verbs: [get, patch], apiGroups: [elasticsearch.k8s.elastic.co], resources: [elasticsearches]}
  - verbs: [get, patch]
    apiGroups: [monitoring.coreos.com]
    resources: [alertmanagers, prometheusagents, prometheuses, thanosrulers]
