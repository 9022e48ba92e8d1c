# The catalogue's training, pipeline, serving, machine and database platforms.

- name: a TrainJob's overrides, in the form of each release
  add:
    - TrainJob.trainer.kubeflow.org: tune
      spec.suspend: true
      spec.podSpecOverrides[].mounts: [a]
      spec.podTemplateOverrides[].spec.mounts: [b]
      spec.runtimePatches[].trainingRuntimeSpec.template.spec.replicatedJobs[].template.spec.template.spec.mounts: [c]
  bound: [a, b, c, tune]
  claims: {a: {state: held, reason: ~TrainJob tune}, b: held, c: held, tune: orphan}

- name: a cluster runtime holds in the namespaces of its TrainJobs
  add:
    - ClusterTrainingRuntime.trainer.kubeflow.org: /torch
      spec.template.spec.replicatedJobs:
        - template: {spec: {template: {spec: {}}}}
        - template: {spec: {template: {spec: {volumes: [{persistentVolumeClaim: {claimName: corpus}}]}}}}
      spec.template.spec.volumeClaimPolicies[].templates[].metadata.name: cache
    - {TrainJob.trainer.kubeflow.org: tune, spec.runtimeRef: {name: torch}}
    - {TrainJob.trainer.kubeflow.org: explicit/fit, spec.runtimeRef: {name: torch, kind: ClusterTrainingRuntime}}
    - {TrainJob.trainer.kubeflow.org: local/fit, spec.runtimeRef: {name: torch, kind: TrainingRuntime}}
  bound: [corpus, cache-tune, cache-fit, cache-torch, explicit/corpus, explicit/cache-fit, local/corpus, other/corpus]
  claims:
    corpus: held
    cache-tune: held
    cache-fit: orphan
    cache-torch: orphan
    explicit/corpus: held
    explicit/cache-fit: held
    local/corpus: orphan
    other/corpus: orphan

- name: a namespaced runtime
  add:
    - TrainingRuntime.trainer.kubeflow.org: torch
      spec.template.spec.replicatedJobs[].template.spec.template.spec.mounts: [corpus]
      spec.template.spec.volumeClaimPolicies[].templates[].metadata.name: cache
    - TrainingRuntime.trainer.kubeflow.org: unused
      spec.template.spec.replicatedJobs[].template.spec.template.spec.mounts: [spare]
    - {TrainJob.trainer.kubeflow.org: tune, spec.runtimeRef: {name: torch, kind: TrainingRuntime}}
    - {TrainJob.trainer.kubeflow.org: wide, spec.runtimeRef: {name: torch}}
    - {TrainJob.trainer.kubeflow.org: other/tune, spec.runtimeRef: {name: torch, kind: TrainingRuntime}}
  bound: [corpus, spare, cache-tune, cache-wide, other/corpus]
  claims: {corpus: held, spare: held, cache-tune: held, cache-wide: orphan, other/corpus: orphan}

- name: an OptimizationJob holds as its TrainJobs would
  add:
    - ClusterTrainingRuntime.trainer.kubeflow.org: /torch
      spec.template.spec.replicatedJobs[].template.spec.template.spec.mounts: [corpus]
    - OptimizationJob.trainer.kubeflow.org: sweep
      spec.trainJobTemplate.spec.runtimeRef.name: torch
      spec.trainJobTemplate.spec.podTemplateOverrides[].spec.mounts: [trials]
    - TrainingRuntime.trainer.kubeflow.org: local/torch
      spec.template.spec.replicatedJobs[].template.spec.template.spec.mounts: [samples]
    - OptimizationJob.trainer.kubeflow.org: local/sweep
      spec.trainJobTemplate.spec.runtimeRef: {name: torch, kind: TrainingRuntime}
  bound: [trials, corpus, local/samples, local/corpus]
  claims: {trials: held, corpus: held, local/samples: held, local/corpus: orphan}

- name: JobSet
  add:
    - JobSet.jobset.x-k8s.io: tune
      spec.replicatedJobs[].template.spec.template.spec.mounts: [corpus]
      spec.volumeClaimPolicies[].templates[].metadata.name: cache
  bound: [corpus, cache-tune, cache]
  claims: {corpus: held, cache-tune: held, cache: orphan}

- name: Argo Workflows
  add:
    - {Workflow.argoproj.io: etl, spec.mounts: [a], "spec.volumeClaimTemplates[].metadata.name": work}
    - {CronWorkflow.argoproj.io: nightly, spec.workflowSpec.mounts: [b]}
    - {WorkflowTemplate.argoproj.io: base, "spec.templates[].mounts": [c]}
    - {Claim: failed-work, owner: Workflow.argoproj.io etl}
  bound: [a, etl-work, b, c, work, other/c]
  claims: {a: held, etl-work: held, b: held, c: held, failed-work: held, work: orphan, other/c: orphan}

- name: an Argo cluster template holds where it is used
  missing: [Claim cache]
  add:
    - {ClusterWorkflowTemplate.argoproj.io: /base, spec.mounts: [cache]}
    - {Workflow.argoproj.io: a/run, spec.workflowTemplateRef: {name: base, clusterScope: true}}
    - {CronWorkflow.argoproj.io: b/run, spec.workflowSpec.workflowTemplateRef: {name: base, clusterScope: true}}
    - {Workflow.argoproj.io: c/run, spec.workflowTemplateRef: {name: base}}
    - {CronWorkflow.argoproj.io: c/run, spec.workflowSpec.workflowTemplateRef: {name: base, clusterScope: false}}
  bound: [a/cache, b/cache, c/cache]
  claims: {a/cache: held, b/cache: held, c/cache: orphan}

- name: Tekton
  add:
    - {PipelineRun.tekton.dev: release, "spec.workspaces[].persistentVolumeClaim.claimName": a}
    - {TaskRun.tekton.dev: lint, spec.workspaces: [{name: source, persistentVolumeClaim: {claimName: b}}]}
    - {Claim: pvc-7f3a, owner: PipelineRun.tekton.dev release}
  bound: [a, b, source]
  claims: {a: held, b: held, pvc-7f3a: held, source: orphan}

- name: KServe names claims in any string of its spec
  add:
    - InferenceService.serving.kserve.io: ranker
      annotations: {example.com/trained-from: "pvc://noted/x"}
      spec.predictor: {minReplicas: 0, canary: true, model: {storageUri: "pvc://a/v3"}}
      spec.transformer.storageUris: [{uri: "s3://bucket/x"}, {uri: "pvc://b"}]
      spec.explainer.mounts: [c]
  bound: [a, b, c, bucket, noted, v3]
  claims: {a: held, b: held, c: held, bucket: orphan, noted: orphan, v3: orphan}

- name: a VolumeSnapshot holds until it is ready
  add:
    - {VolumeSnapshot.snapshot.storage.k8s.io: new, spec.source.persistentVolumeClaimName: a}
    - {VolumeSnapshot.snapshot.storage.k8s.io: busy, spec.source.persistentVolumeClaimName: b, status.readyToUse: false}
    - {VolumeSnapshot.snapshot.storage.k8s.io: done, spec.source.persistentVolumeClaimName: c, status.readyToUse: true}
  bound: [a, b, c]
  claims: {a: held, b: held, c: orphan}

- name: a halted virtual machine
  add:
    - VirtualMachine.kubevirt.io: desktop
      spec.runStrategy: Halted
      spec.template.spec.volumes:
        - {name: disk, persistentVolumeClaim: {claimName: a}}
        - dataVolume: {name: b}
        - ephemeral: {persistentVolumeClaim: {claimName: c}}
        - memoryDump: {claimName: d}
      spec.dataVolumeTemplates:
        - {metadata: {name: e}, spec: {source: {pvc: {name: golden, namespace: images}}}}
        - {metadata: {name: f}, spec: {source: {pvc: {name: local}}}}
  bound: [a, b, c, d, e, f, local, images/golden, golden, images/local, disk]
  claims:
    {a: held, b: held, c: held, d: held, e: held, f: held, local: held, images/golden: held,
     golden: orphan, images/local: orphan, disk: orphan}

- name: CDI holds its target and its source, across namespaces
  add:
    - {DataVolume.cdi.kubevirt.io: root, spec.source.pvc: {name: a, namespace: images}}
    - {DataSource.cdi.kubevirt.io: debian, spec.source.pvc: {name: b, namespace: images}}
  bound: [root, images/a, images/b, a, b, debian]
  claims: {root: held, images/a: held, images/b: held, a: orphan, b: orphan, debian: orphan}

- name: a holder outside the scanned namespace still counts
  add: [{DataSource.cdi.kubevirt.io: debian, spec.source.pvc: {name: a, namespace: images}}]
  flags: [-n, images]
  bound: [images/a, images/b]
  claims: {images/a: held, images/b: orphan}

- name: a holder in an excluded namespace still counts
  config: {namespaces: {exclude: [ml]}}
  add: [{DataSource.cdi.kubevirt.io: debian, spec.source.pvc: {name: a, namespace: images}}]
  bound: [images/a, images/b]
  claims: {images/a: held, images/b: orphan}

- name: an OpenKruise set
  add:
    - StatefulSet.apps.kruise.io: db
      spec.replicas: 2
      mounts: [shared]
      spec.volumeClaimTemplates[].metadata.name: data
  bound: [shared, data-db-0, data-db-1, data-db-x, logs-db-0]
  claims: {shared: held, data-db-0: held, data-db-1: held, data-db-x: orphan, logs-db-0: orphan}

- name: a NebulaCluster holds the claims of sets that are missing
  add:
    - NebulaCluster.apps.nebula-graph.io: graph
      spec: {graphd: {replicas: 1}, metad: {replicas: 1}, storaged: {replicas: 3}}
  bound: [graphd-log-graph-graphd-0, metad-data-graph-metad-0, storaged-data-graph-storaged-2,
          storaged-data-1-graph-storaged-0, storaged-data-older-storaged-0]
  claims:
    graphd-log-graph-graphd-0: held
    metad-data-graph-metad-0: held
    storaged-data-graph-storaged-2: {state: held, reason: ~NebulaCluster graph}
    storaged-data-1-graph-storaged-0: held
    storaged-data-older-storaged-0: orphan

- name: a set that its operator has shrunk has leftovers
  add:
    - {NebulaCluster.apps.nebula-graph.io: graph, spec.storaged.replicas: 1}
    - {StatefulSet: graph-storaged, owner: NebulaCluster.apps.nebula-graph.io graph, ready: [0]}
  bound: [data-graph-storaged-1]
  claims: {data-graph-storaged-1: leftover}

- name: a set that its operator is about to grow has none
  add:
    - {NebulaCluster.apps.nebula-graph.io: graph, spec.storaged.replicas: 3}
    - {StatefulSet: graph-storaged, owner: NebulaCluster.apps.nebula-graph.io graph, ready: [0]}
  bound: [data-graph-storaged-2, data-graph-storaged-3]
  claims: {data-graph-storaged-2: held, data-graph-storaged-3: leftover}

- name: a NebulaAutoscaler widens graphd's range
  add:
    - {StatefulSet: graph-graphd}
    - {StatefulSet: graph-metad}
    - NebulaAutoscaler.autoscaling.nebula-graph.io: elastic
      spec: {nebulaClusterRef: {name: graph}, graphdPolicy: {maxReplicas: 3}}
  bound: [data-graph-graphd-2, data-graph-graphd-3, data-graph-metad-1]
  claims: {data-graph-graphd-2: held, data-graph-graphd-3: leftover, data-graph-metad-1: leftover}

- name: an HPA that scales an operator's resource widens the range of its set
  add:
    - {Alertmanager.monitoring.coreos.com: main, spec.replicas: 1}
    - {StatefulSet: alertmanager-main, owner: Alertmanager.monitoring.coreos.com main}
    - {HPA: alerts, target: Alertmanager.monitoring.coreos.com main, max: 3}
  bound: [data-alertmanager-main-2, data-alertmanager-main-3]
  claims: {data-alertmanager-main-2: held, data-alertmanager-main-3: leftover}

- name: the Prometheus operator's resources hold the claims of sets that are missing
  add:
    - {Prometheus.monitoring.coreos.com: a, spec: {replicas: 2, shards: 2}}
    - {PrometheusAgent.monitoring.coreos.com: b, spec: {replicas: 1, shards: 2}}
    - {Alertmanager.monitoring.coreos.com: c, spec: {}}
    - {ThanosRuler.monitoring.coreos.com: d, spec.replicas: 1}
  bound: [prometheus-a-db-prometheus-a-1, prometheus-a-db-prometheus-a-shard-1-0, db-prom-agent-b-0,
          db-prom-agent-b-shard-1-0, db-alertmanager-c-0, data-thanos-ruler-d-0, db-prometheus-b-0,
          db-alertmanager-d-0]
  claims:
    prometheus-a-db-prometheus-a-1: held
    prometheus-a-db-prometheus-a-shard-1-0: held
    db-prom-agent-b-0: held
    db-prom-agent-b-shard-1-0: held
    db-alertmanager-c-0: held
    data-thanos-ruler-d-0: held
    db-prometheus-b-0: orphan
    db-alertmanager-d-0: orphan

- name: database operators hold the claims of sets that are missing
  add:
    - Elasticsearch.elasticsearch.k8s.elastic.co: logs
      spec.nodeSets: [{name: hot, count: 2}, {name: warm, count: 1}]
    - {postgresql.acid.zalan.do: orders, spec.numberOfInstances: 2}
    - {RabbitmqCluster.rabbitmq.com: bus, spec.replicas: 3}
  bound: [elasticsearch-data-logs-es-hot-1, elasticsearch-data-logs-es-warm-0, elasticsearch-data-logs-es-cold-0,
          pgdata-orders-1, pgdata-preorders-1, persistence-bus-server-2, persistence-bus-0, other/pgdata-orders-1]
  claims:
    elasticsearch-data-logs-es-hot-1: held
    elasticsearch-data-logs-es-warm-0: held
    elasticsearch-data-logs-es-cold-0: orphan
    pgdata-orders-1: held
    pgdata-preorders-1: orphan
    persistence-bus-server-2: held
    persistence-bus-0: orphan
    other/pgdata-orders-1: orphan

- name: an Argo cluster template that another one refers to
  add:
    - {CronWorkflow.argoproj.io: nightly, spec.workflowSpec.workflowTemplateRef: {name: outer, clusterScope: true}}
    - {ClusterWorkflowTemplate.argoproj.io: /outer, "spec.templates[].templateRef": {name: inner, clusterScope: true}}
    - {ClusterWorkflowTemplate.argoproj.io: /inner, spec.mounts: [a], spec.workflowTemplateRef: {name: outer, clusterScope: true}}
  bound: [a, b, other/a]
  claims: {a: held, b: orphan, other/a: orphan}
