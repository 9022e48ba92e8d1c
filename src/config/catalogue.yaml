# The platforms that stranded knows. Entries under `platforms:` in a configuration have the same format.
#
# In a path, a.b or a["x.y/z"] selects a key, a[] each element of a list, and a.** everything below
# (once in a path). A missing field names no PVC. A field of the wrong type makes the PVCs in that
# namespace unknown, unless something else holds them.
# A condition is {path: P}, true when the field is present, or {path: P, equals: V}.
# A marker has labels, annotations or name, whose values are patterns. All of them must match.
#
# An entry about a kind:
#   name             The platform, as reasons call it
#   group, kind      Leave out group for the core group, and both for an entry about no kind
#   scope            Cluster for a cluster-scoped kind
#   creator          Path to the person who made the object
#   stopped          Condition under which it is stopped on purpose
#   lastUsed         Paths of dates at which it last used its PVCs: RFC 3339, or seconds or milliseconds since 1970
#   failedAt         Path to the time at which it failed. A day later it holds no PVC
#   claims, uses, statefulSets   Lists of the rules below
#
# Any rule:
#   each             Apply the rule at each place that this path reaches; its other paths start there
#   when, unless     Conditions
#   path             Where the names are
#   template         Builds a name from {value} (what path found), {name} (the object's) and {user} (that of
#                    the object which uses this one). A final -{ordinal} matches any number. Not for uses
#
# A rule under claims. A cluster-scoped kind that no rule uses, and that gives no namespace, holds
# its names in every namespace.
#   podSpec          In place of path: a pod spec, whose volumes name PVCs. Its PriorityClass is checked too
#   prefix           Only values that start so; the name ends at the next /
#   otherwise        The PVC that any other value stands for, unless it starts with one of `except`
#   namespace        Path to the PVC's namespace. Such a kind is always listed cluster-wide
#   home             These PVCs are home volumes
#   homeAt           With podSpec: the PVC that is mounted at this folder is one
#   onlyBlocksPurge  With path: the object does not hold the PVC, but holds the purge of its volume
#
# A rule under uses. The object holds, in its own namespace, the PVCs of the object that path names,
# as a TrainJob holds those of its runtime.
#   group, kind      Of the object that is used. That kind needs an entry with claims
#   namespace        Path to its namespace; by default the user's own
#   sharedNamespace  A second namespace to look in
#
# A rule under statefulSets. path and template give the set's name. The object holds the PVCs of
# the ordinals that it asks for, and all of the set's PVCs while the set is absent.
#   replicas         Path to the count
#   autoscaler       The count is a maximum
#   revert           clean may lower this count to undo a stuck scale-out
#   countInTemplate  The operator writes the count into the pods' arguments, so that change of the
#                    template does not rule out a revert
#   scaleSetWhen     A condition with equals. Once a revert has brought the object to it, clean lowers the set too
#   leaves           What else a removed member leaves behind, for the action's reason
#
# About PVCs and workloads:
#   protects         Markers of PVCs that are protected
#   homes            Markers of PVCs of the class workspace
#   homeNames        `patterns` of PVC names that hint at that class, in a namespace that has
#                    `namespaceLabels`, or is owned by or named after an object of this kind
#   claimCreator     Path, in a PVC, to its user or creator
#   keepMarks        Rows with a label or an annotation, and optionally a value that it must contain
#   ownershipMarks   Patterns of the keys that restore --as leaves off. Keep marks always stay
#   layerMarks       Patterns of the keys by which a PVC names its consumer in another layer
#   workspacePods    Markers of pods that are a user's workspace
#   deploys, mayDeploy, operates   Markers of workloads whose count a deployment tool sets, may set, or an
#                    operator sets with no owner reference. They are not reverted
#
# About the search. Each is a list of patterns of Kind.group:
#   searchIgnore     Kinds that are not searched
#   inventories      Kinds that record every volume, wanted or not. They leave no trace, and hold
#                    no PVC of another namespace
#   snapshots        Kinds whose spec.source names the volume that they copied. They hold its purge
#
# About storage:
#   snapshotDrivers  Rows {driver, type, fate}, where type is the VolumeSnapshotClass's parameter and optional.
#                    When its volume is deleted, a snapshot `outlives` it, is `destroyed`, or `blocks` that.
#                    The first row that matches counts, and built-in ones come first
#   onDelete         Rows {path, is, keepsData} about a StorageClass or PV. The first that matches says
#                    whether its provisioner keeps the folder, so that a purge frees nothing
#   storageRoots     Markers of the PVs through which a provisioner mounts a whole export
#   storageSettings  Patterns of attributes that are settings, and identify no volume. Case is ignored.
#                    Nor does a value identify one if it is short or a common word, is a parameter of a
#                    StorageClass, or is the same in two provisioned volumes
#   storage          Rows that each give a volume one store and path. Two volumes share their data if
#                    the store is the same, and one's path is at or inside the other's
#
# A row of storage. In store and path, {name} is a field, whatever the case of its key. The row does
# not fit a volume in which that field is missing or empty, unless you write {name?}.
#   driver           Pattern of CSI drivers. The fields are volumeHandle and the volume's attributes
#   source           In place of driver: an in-tree source, such as nfs. The fields are its keys
#   pattern          A regular expression that all of `field` (by default volumeHandle) must match.
#                    Its named groups become fields
#   store            Names the server, disk or file system. Case is ignored
#   path             The folder in that store; by default all of it. With ignoreCase, case is ignored here too
#   weak             For a guess that might match unrelated PVs. Two weak results never count as the same

- {kind: ReplicationController, claims: &pod-template [{podSpec: spec.template.spec}]}
- {group: apps, kind: StatefulSet, claims: *pod-template}
- {group: apps, kind: Deployment, claims: *pod-template}
- {group: apps, kind: ReplicaSet, claims: *pod-template}
- {group: apps, kind: DaemonSet, claims: *pod-template}
- {group: batch, kind: Job, claims: *pod-template, lastUsed: [status.completionTime]}
- group: batch
  kind: CronJob
  stopped: {path: spec.suspend, equals: true}
  lastUsed: [status.lastSuccessfulTime]
  claims: [{podSpec: spec.jobTemplate.spec.template.spec}]

- name: stranded
  claimCreator: 'metadata.annotations["stranded/contact"]'
  protects:
    - labels: {app.kubernetes.io/name: stranded}

- name: Kubeflow Notebooks
  group: kubeflow.org
  kind: Notebook
  creator: 'metadata.annotations["notebooks.kubeflow.org/creator"]'
  stopped: {path: metadata.annotations.kubeflow-resource-stopped}
  lastUsed:
    - metadata.annotations.kubeflow-resource-stopped
    - 'metadata.annotations["notebooks.kubeflow.org/last-activity"]'
  claims:
    - {podSpec: spec.template.spec, homeAt: /home/jovyan}

- name: Kubeflow Notebooks
  group: kubeflow.org
  kind: PVCViewer
  claims:
    - path: spec.pvc
    - podSpec: spec.podSpec

- name: Kubeflow Notebooks
  group: tensorboard.kubeflow.org
  kind: Tensorboard
  claims:
    - {path: spec.logspath, prefix: "pvc://", except: ["gs://", "s3://", /cns/], otherwise: tb-volume}

- name: Kubeflow Profiles
  group: kubeflow.org
  kind: Profile
  scope: Cluster
  homeNames:
    patterns: ["*-workspace", "workspace-*"]
    namespaceLabels: {app.kubernetes.io/part-of: kubeflow-profile}

- name: Kubeflow Workspaces
  group: kubeflow.org
  kind: Workspace
  creator: &kubeflow-creator 'metadata.annotations["notebooks.kubeflow.org/created-by"]'
  claimCreator: *kubeflow-creator
  stopped: {path: spec.paused, equals: true}
  lastUsed: [status.activity.lastActivity, status.pauseTime]
  claims:
    - {path: spec.podTemplate.volumes.home, home: true}
    - path: spec.podTemplate.volumes.data[].pvcName
  uses:
    - {group: kubeflow.org, kind: WorkspaceKind, path: spec.kind}

- name: Kubeflow Workspaces
  group: kubeflow.org
  kind: WorkspaceKind
  scope: Cluster
  claims:
    - path: spec.podTemplate.extraVolumes[].persistentVolumeClaim.claimName

- name: jupyter-k8s
  group: workspace.jupyter.org
  kind: Workspace
  creator: &jupyter-creator 'metadata.annotations["workspace.jupyter.org/created-by"]'
  claimCreator: *jupyter-creator
  stopped: {path: spec.desiredStatus, equals: Stopped}
  claims:
    - {template: "workspace-{name}-pvc", home: true, when: {path: spec.storage}}
    # The name that releases before November 2025 gave it.
    - {template: "jupyter-{name}-pvc", home: true, when: {path: spec.storage}}
    - path: spec.volumes[].persistentVolumeClaimName
  uses:
    - group: workspace.jupyter.org
      kind: WorkspaceTemplate
      path: spec.templateRef.name
      namespace: spec.templateRef.namespace
      sharedNamespace: jupyter-k8s-shared
  homes:
    - labels: {workspace.jupyter.org/workspace-name: "*"}

- name: jupyter-k8s
  group: workspace.jupyter.org
  kind: WorkspaceTemplate
  claims:
    - path: spec.defaultVolumes[].persistentVolumeClaimName

- name: Kubeflow Trainer
  group: trainer.kubeflow.org
  kind: TrainJob
  stopped: {path: spec.suspend, equals: true}
  claims:
    - podSpec: spec.podSpecOverrides[]
    - podSpec: spec.podTemplateOverrides[].spec
    - podSpec: spec.runtimePatches[].trainingRuntimeSpec.template.spec.replicatedJobs[].template.spec.template.spec
  uses:
    - group: trainer.kubeflow.org
      kind: TrainingRuntime
      path: spec.runtimeRef.name
      when: {path: spec.runtimeRef.kind, equals: TrainingRuntime}
    - group: trainer.kubeflow.org
      kind: ClusterTrainingRuntime
      path: spec.runtimeRef.name
      unless: {path: spec.runtimeRef.kind, equals: TrainingRuntime}

- name: Kubeflow Trainer
  group: trainer.kubeflow.org
  kind: OptimizationJob
  claims:
    - path: spec.trainJobTemplate.spec.**.persistentVolumeClaim.claimName
  uses:
    - group: trainer.kubeflow.org
      kind: TrainingRuntime
      path: spec.trainJobTemplate.spec.runtimeRef.name
      when: {path: spec.trainJobTemplate.spec.runtimeRef.kind, equals: TrainingRuntime}
    - group: trainer.kubeflow.org
      kind: ClusterTrainingRuntime
      path: spec.trainJobTemplate.spec.runtimeRef.name
      unless: {path: spec.trainJobTemplate.spec.runtimeRef.kind, equals: TrainingRuntime}

- name: Kubeflow Trainer
  group: trainer.kubeflow.org
  kind: TrainingRuntime
  claims: &runtime-claims
    - podSpec: spec.template.spec.replicatedJobs[].template.spec.template.spec
    - path: spec.template.spec.volumeClaimPolicies[].templates[].metadata.name
      template: "{value}-{user}"

- name: Kubeflow Trainer
  group: trainer.kubeflow.org
  kind: ClusterTrainingRuntime
  scope: Cluster
  claims: *runtime-claims

# A TrainJob's frozen runtime is in a ConfigMap, which is never read; its JobSet shows the result.
- name: JobSet
  group: jobset.x-k8s.io
  kind: JobSet
  claims:
    - podSpec: spec.replicatedJobs[].template.spec.template.spec
    - {path: "spec.volumeClaimPolicies[].templates[].metadata.name", template: "{value}-{name}"}

- name: nebula-operator
  group: apps.nebula-graph.io
  kind: NebulaCluster
  statefulSets:
    - {template: "{name}-graphd", replicas: spec.graphd.replicas, revert: true}
    # The number of metad members cannot be changed.
    - {template: "{name}-metad", replicas: spec.metad.replicas}
    # With only Pending members to remove, the operator asks metad to drop no hosts, which fails.
    - template: "{name}-storaged"
      replicas: spec.storaged.replicas
      revert: true
      scaleSetWhen: {path: status.storaged.phase, equals: ScaleIn}
      leaves: "its host in metad; remove that in the console with SHOW HOSTS and DROP HOSTS"

- name: nebula-operator
  group: autoscaling.nebula-graph.io
  kind: NebulaAutoscaler
  statefulSets:
    - path: spec.nebulaClusterRef.name
      template: "{value}-graphd"
      replicas: spec.graphdPolicy.maxReplicas
      autoscaler: true

- name: OpenKruise
  group: apps.kruise.io
  kind: StatefulSet
  claims:
    - podSpec: spec.template.spec
    - {path: "spec.volumeClaimTemplates[].metadata.name", template: "{value}-{name}-{ordinal}"}

- name: Prometheus operator
  group: monitoring.coreos.com
  kind: Prometheus
  statefulSets:
    - {template: "prometheus-{name}", replicas: spec.replicas, revert: true}
    - {template: "prometheus-{name}-shard-{ordinal}", replicas: spec.replicas, revert: true}

- name: Prometheus operator
  group: monitoring.coreos.com
  kind: PrometheusAgent
  statefulSets:
    - {template: "prom-agent-{name}", replicas: spec.replicas, revert: true}
    - {template: "prom-agent-{name}-shard-{ordinal}", replicas: spec.replicas, revert: true}

- name: Prometheus operator
  group: monitoring.coreos.com
  kind: Alertmanager
  statefulSets:
    # Its pods get one --cluster.peer argument for each replica.
    - {template: "alertmanager-{name}", replicas: spec.replicas, revert: true, countInTemplate: true}

- name: Prometheus operator
  group: monitoring.coreos.com
  kind: ThanosRuler
  statefulSets:
    - {template: "thanos-ruler-{name}", replicas: spec.replicas, revert: true}

- name: Elastic Cloud on Kubernetes
  group: elasticsearch.k8s.elastic.co
  kind: Elasticsearch
  statefulSets:
    - {each: "spec.nodeSets[]", path: name, template: "{name}-es-{value}", replicas: count, revert: true}

- name: Zalando Postgres operator
  group: acid.zalan.do
  kind: postgresql
  statefulSets:
    - {template: "{name}", replicas: spec.numberOfInstances, revert: true}
  operates: [{labels: {application: spilo}}]

- name: RabbitMQ operator
  group: rabbitmq.com
  kind: RabbitmqCluster
  statefulSets:
    # The operator accepts a lower count, and then declines to act on it.
    - {template: "{name}-server", replicas: spec.replicas}

- name: KubeVirt
  group: kubevirt.io
  kind: VirtualMachine
  claims:
    - path: spec.template.spec.volumes[].persistentVolumeClaim.claimName
    - path: spec.template.spec.volumes[].dataVolume.name
    - path: spec.template.spec.volumes[].ephemeral.persistentVolumeClaim.claimName
    - path: spec.template.spec.volumes[].memoryDump.claimName
    - path: spec.dataVolumeTemplates[].metadata.name
    - {each: "spec.dataVolumeTemplates[].spec.source.pvc", path: name, namespace: namespace}
  protects:
    - labels: {persistent-state-for: "*"}

- name: Containerized Data Importer
  group: cdi.kubevirt.io
  kind: DataVolume
  claims:
    - template: "{name}"
    - {path: spec.source.pvc.name, namespace: spec.source.pvc.namespace}

- name: Containerized Data Importer
  group: cdi.kubevirt.io
  kind: DataSource
  claims:
    - {path: spec.source.pvc.name, namespace: spec.source.pvc.namespace}

- name: Argo Workflows
  group: argoproj.io
  kind: Workflow
  claims:
    - &anywhere-in-spec {path: spec.**.persistentVolumeClaim.claimName}
    - {path: "spec.volumeClaimTemplates[].metadata.name", template: "{name}-{value}"}
  uses: &cluster-templates
    - &cluster-template
      group: argoproj.io
      kind: ClusterWorkflowTemplate
      each: spec.**.workflowTemplateRef
      path: name
      when: {path: clusterScope, equals: true}
    - {<<: *cluster-template, each: spec.**.templateRef}

- name: Argo Workflows
  group: argoproj.io
  kind: CronWorkflow
  claims: [*anywhere-in-spec]
  uses: *cluster-templates

- name: Argo Workflows
  group: argoproj.io
  kind: WorkflowTemplate
  claims: [*anywhere-in-spec]
  uses: *cluster-templates

- name: Argo Workflows
  group: argoproj.io
  kind: ClusterWorkflowTemplate
  scope: Cluster
  claims: [*anywhere-in-spec]
  uses: *cluster-templates

- {name: Tekton, group: tekton.dev, kind: PipelineRun, claims: [*anywhere-in-spec]}

- {name: Tekton, group: tekton.dev, kind: TaskRun, claims: [*anywhere-in-spec]}

- name: KServe
  group: serving.kserve.io
  kind: InferenceService
  claims:
    - {path: spec.**, prefix: "pvc://"}
    - *anywhere-in-spec

- name: CSI snapshots
  group: snapshot.storage.k8s.io
  kind: VolumeSnapshot
  failedAt: status.error.time
  claims:
    - path: spec.source.persistentVolumeClaimName
      unless: {path: status.readyToUse, equals: true}
    # Some drivers lose a snapshot with its source.
    - {path: spec.source.persistentVolumeClaimName, onlyBlocksPurge: true}
  snapshots: ["*.snapshot.storage.k8s.io", "*.groupsnapshot.storage.k8s.io"]
  snapshotDrivers:
    - {driver: ebs.csi.aws.com, fate: outlives}
    - {driver: ebs.csi.eks.amazonaws.com, fate: outlives}
    - {driver: pd.csi.storage.gke.io, fate: outlives}
    - {driver: disk.csi.azure.com, fate: outlives}
    - {driver: file.csi.azure.com, fate: destroyed}
    - {driver: "*rbd.csi.ceph.com", fate: outlives}
    - {driver: cinder.csi.openstack.org, type: backup, fate: outlives}
    - {driver: cinder.csi.openstack.org, fate: blocks}
    - {driver: csi.vsphere.vmware.com, fate: blocks}
    - {driver: driver.longhorn.io, type: snap, fate: destroyed}
    - {driver: driver.longhorn.io, fate: outlives}
    # Its volume stays on the backend.
    - {driver: csi.trident.netapp.io, fate: blocks}
    - {driver: topolvm.io, fate: outlives}
    # These two destroyed them until 2024, and no object shows the release.
    - {driver: zfs.csi.openebs.io, fate: destroyed}
    - {driver: csi-powerstore.dellemc.com, fate: destroyed}
    - {driver: local.csi.openebs.io, fate: blocks}
    - {driver: nfs.csi.k8s.io, fate: outlives}
    - {driver: hostpath.csi.k8s.io, fate: outlives}
    - {driver: dobs.csi.digitalocean.com, fate: outlives}

- name: JupyterHub
  claimCreator: 'metadata.annotations["hub.jupyter.org/username"]'
  workspacePods: [{labels: {component: singleuser-server}}]
  protects:
    - labels: {component: singleuser-storage}
    - labels: {hub.jupyter.org/username: "*"}
    - annotations: {hub.jupyter.org/username: "*"}
  ownershipMarks: [hub.jupyter.org/username, hub.jupyter.org/servername]

# The label is the user's name too, but escaped, so the annotation above comes first.
- name: JupyterHub
  claimCreator: 'metadata.labels["hub.jupyter.org/username"]'

- name: Coder
  claimCreator: 'metadata.labels["com.coder.user.username"]'
  protects:
    - labels: {com.coder.resource: "true"}
    - labels: {com.coder.workspace.id: "*"}
    - name: coder-*-home

- name: DevWorkspace
  protects:
    - labels: {controller.devfile.io/devworkspace_pvc_type: "*"}
    - labels: {controller.devfile.io/mount-to-devworkspace: "*"}
    - name: claim-devworkspace

- name: CloudNativePG
  protects:
    - labels: {cnpg.io/cluster: "*"}
    - labels: {cnpg.io/pvcRole: "*"}
    - annotations: {cnpg.io/hibernateClusterManifest: "*"}

- name: Strimzi
  protects:
    - annotations: {strimzi.io/delete-claim: "*"}
    - labels: {strimzi.io/cluster: "*"}

# Between two uses, nothing in the cluster names these claims.
- {name: DevPod, protects: [{labels: {devpod.sh/created: "*"}}, {labels: {devpod.sh/workspace-uid: "*"}}]}

- {name: SkyPilot, protects: [{labels: {parent: skypilot}}]}

# The consumers of these claims are in another cluster, or use them through another volume.
- name: a virtual cluster
  protects:
    - annotations: {vcluster.loft.sh/object-name: "*"}
    - labels: {vcluster.loft.sh/managed-by: "*"}
    - labels: {k3k.io/clusterName: "*"}
    - annotations: {tenancy.x-k8s.io/cluster: "*"}

# A provisioner calls a PersistentVolume pvc-UID, and names what backs it after that.
- name: a guest cluster or another storage layer
  protects:
    - name: "*pvc-????????-????-????-????-????????????*"
    - name: "????????-????-????-????-????????????-????????-????-????-????-????????????"
    - labels: {nfs.openebs.io/nfs-pvc-name: "*"}
  layerMarks: ["*pvc*name", "*pvc*namespace", "*pvc*uid", "*claim*name", "*claim*namespace", "*claim*uid",
    "*pvname", "*pv?name", "*persistent*volume", "*object?name", "*object?uid", "*guest*cluster*",
    "*virtual*cluster*", "*vcluster*", "*tenant*cluster*"]

# Every custom resource is searched for claims, but for these.

- name: Kubernetes
  searchIgnore: ["*.apps", "*.batch", "*.autoscaling", "*.policy", "*.extensions", "*.authorization.k8s.io",
    "*.admissionregistration.k8s.io", "*.apiregistration.k8s.io", "*.apiserver.k8s.io", "*.authentication.k8s.io",
    "*.node.k8s.io", "*.storagemigration.k8s.io", "*.migration.k8s.io",
    "*.certificates.k8s.io", "*.coordination.k8s.io", "*.discovery.k8s.io", "*.events.k8s.io", "*.metrics.k8s.io",
    "*.networking.k8s.io", "*.resource.k8s.io", "*.scheduling.k8s.io", "CSI*.storage.k8s.io", "*Class.storage.k8s.io",
    "*Class.groupsnapshot.storage.k8s.io", "*Class.objectstorage.k8s.io",
    VolumePopulator.populator.storage.k8s.io]

- name: What stranded never reads
  searchIgnore: [Secret.*, ConfigMap.*, "*Token.*", "*.oauth.openshift.io"]

- name: Reports, network state and catalogues
  searchIgnore: ["*Report.*", "*.cilium.io", "*.projectcalico.org", "*.istio.io", "*.operators.coreos.com",
    "*.authorization.openshift.io", "*.image.openshift.io", "*.kubescape.io", ResourceGroup.kpt.dev]

# These know every volume, wanted or not.
- name: Records of storage drivers and backup tools
  inventories: ["*.longhorn.io", "*.trident.netapp.io", "*.openebs.io", "*.topolvm.io", "*.topolvm.cybozu.com",
    "*.linstor.linbit.com", "*.cns.vmware.com", "*.directpv.min.io", "*.hwameistor.io", Snapshot.k8up.io,
    "RestorePoint*.apps.kio.kasten.io"]

# Tools that deploy claims: how they are told to keep one, and how they know one as theirs.

- name: Helm
  keepMarks:
    - {annotation: helm.sh/resource-policy, value: keep}
  ownershipMarks: [meta.helm.sh/*, helm.sh/chart, "helm.sh/hook*", heritage, release, chart]

- name: Argo CD
  keepMarks:
    - {annotation: argocd.argoproj.io/sync-options, value: Delete=confirm}
    - {annotation: argocd.argoproj.io/sync-options, value: Prune=confirm}
    - {annotation: argocd.argoproj.io/sync-options, value: Delete=false}
    - {annotation: argocd.argoproj.io/sync-options, value: Prune=false}
  ownershipMarks: [argocd.argoproj.io/*, app.kubernetes.io/instance]
  deploys:
    - {annotations: {argocd.argoproj.io/tracking-id: "*"}}
    - {labels: {argocd.argoproj.io/instance: "*"}}
    - {annotations: {argocd.argoproj.io/instance: "*"}}
  # Release 2 marks only with this label, and applies a chart without making a Helm release.
  mayDeploy: [{labels: {app.kubernetes.io/instance: "*"}}]

- name: Flux
  keepMarks:
    - {label: kustomize.toolkit.fluxcd.io/prune, value: disabled}
    - {annotation: kustomize.toolkit.fluxcd.io/prune, value: disabled}
    - {label: kustomize.toolkit.fluxcd.io/reconcile, value: disabled}
    - {annotation: kustomize.toolkit.fluxcd.io/reconcile, value: disabled}
    - {label: kustomize.toolkit.fluxcd.io/ssa, value: Ignore}
    - {annotation: kustomize.toolkit.fluxcd.io/ssa, value: Ignore}
  ownershipMarks: [fluxcd.io/*, "*.fluxcd.io/*"]
  deploys: [{labels: {kustomize.toolkit.fluxcd.io/name: "*"}}, {labels: {helm.toolkit.fluxcd.io/name: "*"}}]

- name: ClickHouse operator
  keepMarks:
    - {label: clickhouse.altinity.com/reclaimPolicy, value: Retain}
    - {label: clickhouse-keeper.altinity.com/reclaimPolicy, value: Retain}
  ownershipMarks: [clickhouse.altinity.com/*, clickhouse-keeper.altinity.com/*]

- name: kubectl
  ownershipMarks: [applyset.kubernetes.io/*, kubectl.kubernetes.io/last-applied-configuration]

- name: kapp
  keepMarks:
    - {annotation: kapp.k14s.io/delete-strategy, value: orphan}
  ownershipMarks: [kapp.k14s.io/app, kapp.k14s.io/association, kapp.k14s.io/identity, kapp.k14s.io/original*]

- name: Fleet and Rancher
  ownershipMarks: [objectset.rio.cattle.io/*, fleet.cattle.io/*]

- name: kpt and Config Sync
  keepMarks:
    - {annotation: cli-utils.sigs.k8s.io/on-remove, value: keep}
    - {annotation: client.lifecycle.config.k8s.io/deletion, value: detach}
  ownershipMarks: [config.k8s.io/owning-inventory, configmanagement.gke.io/*, configsync.gke.io/*]

- {name: werf, keepMarks: [{annotation: werf.io/resource-policy, value: keep}]}

- {name: Gardener, keepMarks: [{annotation: resources.gardener.cloud/keep-object, value: "true"}]}

- {name: Tanka, ownershipMarks: [tanka.dev/*]}

- {name: Skaffold, ownershipMarks: [skaffold.dev/*]}

- name: Other deployment tools
  ownershipMarks: [managed-by, "*/managed-by", "*/instance", "*/part-of", "*/tracking-id", "*/owner-*", "*/owning-*"]

# Storage: the spellings by which two PersistentVolumes can reach the same data.

- name: NFS
  storage:
    - {source: nfs, store: "nfs {server}", path: "{path}"}
    # Several drivers use these attributes.
    - {driver: "*", store: "nfs {server}", path: "{share}/{subDir?}"}
    - {driver: nfs.csi.k8s.io, store: "nfs {server}", path: "{share}/{subDir?}"}
    # The driver deletes the folder that the handle names.
    - driver: nfs.csi.k8s.io
      pattern: '(?<host>[^#]+)#(?<base>[^#]*)#(?<folder>[^#]+)(#.*)?'
      store: "nfs {host}"
      path: "{base?}/{folder}"

- name: nfs-subdir-external-provisioner
  storageRoots:
    - labels: {nfs-subdir-external-provisioner: "*"}

- name: Provisioners that rename or keep a folder when its PersistentVolume is deleted
  onDelete:
    - {path: spec.csi.volumeHandle, is: "*#retain", keepsData: true}
    - {path: spec.csi.volumeHandle, is: "*#archive", keepsData: true}
    - {path: parameters.onDelete, is: delete, keepsData: false}
    - {path: parameters.onDelete, is: retain, keepsData: true}
    - {path: parameters.onDelete, is: archive, keepsData: true}
    - {path: parameters.archiveOnDelete, is: "false", keepsData: false}
    - {path: parameters.archiveOnDelete, is: "true", keepsData: true}
    - {path: provisioner, is: "*nfs-subdir-external-provisioner*", keepsData: true}

# Node affinities can overlap in many ways, so a path on any node counts.
- name: Paths on nodes
  storage:
    - {source: local, store: node, path: "{path}"}
    - {source: hostPath, store: node, path: "{path}"}

# One disk can be written as an in-tree source or as a CSI handle; both end in its own name.
- name: Cloud disks
  storage:
    - {driver: ebs.csi.aws.com, pattern: &disk '(.*/)?(?<disk>[^/]+)', store: "ebs {disk}"}
    - {source: awsElasticBlockStore, field: volumeID, pattern: *disk, store: "ebs {disk}"}
    - {driver: pd.csi.storage.gke.io, pattern: *disk, store: "gce {disk}"}
    - {source: gcePersistentDisk, field: pdName, pattern: *disk, store: "gce {disk}"}
    - {driver: disk.csi.azure.com, pattern: *disk, store: "azure-disk {disk}"}
    - {source: azureDisk, field: diskURI, pattern: *disk, store: "azure-disk {disk}"}
    - {driver: cinder.csi.openstack.org, pattern: *disk, store: "cinder {disk}"}
    - {source: cinder, field: volumeID, pattern: *disk, store: "cinder {disk}"}
    - {driver: pxd.portworx.com, pattern: *disk, store: "portworx {disk}"}
    - {source: portworxVolume, field: volumeID, pattern: *disk, store: "portworx {disk}"}

- name: Amazon EFS
  storage:
    - driver: efs.csi.aws.com
      pattern: '(efs:|s3files:)?+(?<fs>[^:]+):(?<folder>[^:]*):(?<accessPoint>.+)'
      store: "efs {fs}"
      path: "{accessPoint}/{folder?}"
    # An access point may be anywhere, so a bare path overlaps all of them.
    - {driver: efs.csi.aws.com, pattern: '(efs:|s3files:)?+(?<fs>[^:]+)(:[^:]*:?)?', store: "efs {fs}"}

- name: Azure Files
  storage:
    - {source: azureFile, store: "azure-file {shareName}"}
    - {driver: file.csi.azure.com, store: "azure-file {shareName}"}
    - {driver: file.csi.azure.com, pattern: '[^#]*#[^#]*#(?<name>[^#]+)(#.*)?', store: "azure-file {name}"}

- name: Google Filestore
  storage:
    - {driver: filestore.csi.storage.gke.io, store: "nfs {ip}", path: "{volume}"}
    - {driver: filestore.csi.storage.gke.io, pattern: 'modeMultishare/.*/(?<name>[^/]+)', store: "nfs {ip}", path: "{name}"}

# One Ceph cluster can have several values of clusterID, so that tells no two volumes apart.
- name: Ceph
  storage:
    - {driver: &cephfs "*cephfs.csi.ceph.com", store: "cephfs:{fsName?}", path: "{rootPath}"}
    - {driver: *cephfs, store: "cephfs:{fsName?}", path: "{subvolumePath}"}
    # A volume that names no file system may be on any.
    - {source: cephfs, store: "cephfs:", path: "{path?}"}
    - {driver: *cephfs, store: "cephfs:", path: "{rootPath}", weak: true}
    - {driver: *cephfs, store: "cephfs:", path: "{subvolumePath}", weak: true}
    - {source: rbd, store: "rbd {pool} {image}"}
    - {driver: &rbd "*rbd.csi.ceph.com", store: "rbd {pool} {imageName}"}
    - {driver: *rbd, field: staticVolume, pattern: '.+', store: "rbd {pool} {volumeHandle}"}

- name: SMB
  storage:
    - {driver: smb.csi.k8s.io, store: smb, path: "{source}/{subDir?}", ignoreCase: true}
    # The driver deletes the folder that the handle names.
    - driver: smb.csi.k8s.io
      pattern: '(?<unc>/*[^#/]+/[^#]+)#(?<folder>[^#]+)(#.*)?'
      store: smb
      path: "{unc}/{folder}"
      ignoreCase: true

- name: Any storage driver
  storageRoots:
    - annotations: {stranded/storage-root: "true"}
  storageSettings: [
    # What Kubernetes adds
    csi.storage.k8s.io/*, storage.kubernetes.io/*,
    # Where volumes are made
    "*cluster", "*cluster*id", "*cluster*name", "*pool", "*pool*id", "*pool*name", "*group", "*group*name",
    "*backend", "*backend*id", "*backend*name", "*array", "*array*id", systemid, systemname, fsname,
    namespace, "*tenant", "*project", "*project*id", "*account", "*account*name", "*region", "*zone",
    "*datacenter", "*datastore", "*datastoreurl", node, "*nodename", base*, parent*, "*nameprefix",
    # How they are reached
    "*server", "*servers", "*host", "*hostname", "*address", "*endpoint", "*portal", "*portals", "*monitors",
    ip, port, targetport, "*protocol", "*transport", "*interface", "*driver", "*provisioner", "*engine", mounter,
    "*user", "*username", uid, gid,
    # How they behave
    "*type", "*class", "*classname", "*tier", "*sku", skuname, "*mode", "*policy", "*profile", "*option",
    "*options", "*opts", "*flags", "*features", "*format", "*version", "*size", "*capacity", "*iops",
    "*throughput", "*timeout", "*replicas", "*permissions", "*compression", "*encryption", "*locality"]
