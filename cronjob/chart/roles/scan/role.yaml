# All that a scan or a dry run needs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stranded-scan
  labels: {app.kubernetes.io/name: stranded}
rules:
  - verbs: [list]
    apiGroups: [""]
    resources: [events, limitranges, namespaces, nodes, persistentvolumeclaims, persistentvolumes,
                pods, podtemplates, replicationcontrollers, resourcequotas]
  - verbs: [list]
    apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
  - {verbs: [list], apiGroups: [autoscaling], resources: [horizontalpodautoscalers]}
  - {verbs: [list], apiGroups: [batch], resources: [cronjobs, jobs]}
  - {verbs: [list], apiGroups: [scheduling.k8s.io], resources: [priorityclasses]}
  - {verbs: [list], apiGroups: [storage.k8s.io], resources: [storageclasses, volumeattachments]}
  - {verbs: [list], apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions]}

  # The kinds of src/config/catalogue.yaml. A rule for one that is not installed has no effect.
  - {verbs: [list], apiGroups: [acid.zalan.do], resources: [postgresqls]}
  - {verbs: [list], apiGroups: [apps.kruise.io], resources: [statefulsets]}
  - {verbs: [list], apiGroups: [apps.nebula-graph.io], resources: [nebulaclusters]}
  - verbs: [list]
    apiGroups: [argoproj.io]
    resources: [clusterworkflowtemplates, cronworkflows, workflows, workflowtemplates]
  - {verbs: [list], apiGroups: [autoscaling.nebula-graph.io], resources: [nebulaautoscalers]}
  - {verbs: [list], apiGroups: [cdi.kubevirt.io], resources: [datasources, datavolumes]}
  - {verbs: [list], apiGroups: [elasticsearch.k8s.elastic.co], resources: [elasticsearches]}
  - {verbs: [list], apiGroups: [jobset.x-k8s.io], resources: [jobsets]}
  - verbs: [list]
    apiGroups: [kubeflow.org]
    resources: [notebooks, profiles, pvcviewers, workspacekinds, workspaces]
  - {verbs: [list], apiGroups: [kubevirt.io], resources: [virtualmachines]}
  - verbs: [list]
    apiGroups: [monitoring.coreos.com]
    resources: [alertmanagers, prometheusagents, prometheuses, thanosrulers]
  - {verbs: [list], apiGroups: [rabbitmq.com], resources: [rabbitmqclusters]}
  - {verbs: [list], apiGroups: [serving.kserve.io], resources: [inferenceservices]}
  - {verbs: [list], apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshotclasses, volumesnapshotcontents, volumesnapshots]}
  - {verbs: [list], apiGroups: [tekton.dev], resources: [pipelineruns, taskruns]}
  - {verbs: [list], apiGroups: [tensorboard.kubeflow.org], resources: [tensorboards]}
  - verbs: [list]
    apiGroups: [trainer.kubeflow.org]
    resources: [clustertrainingruntimes, optimizationjobs, trainingruntimes, trainjobs]
  - {verbs: [list], apiGroups: [workspace.jupyter.org], resources: [workspaces, workspacetemplates]}
