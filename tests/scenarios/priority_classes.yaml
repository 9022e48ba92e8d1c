# Pod templates that name a PriorityClass which does not exist.

- name: every kind of workload, but not the parts that one of them made
  add:
    - &high {PriorityClass: high, value: 10}
    - {CronJob: a, priority: gone}
    - {Job: a-1, owner: CronJob a, priority: gone}
    - {DaemonSet: b, priority: gone}
    - {Deployment: c, priority: gone}
    - {ReplicaSet: c-1, owner: Deployment c, priority: gone}
    - {Job: d, priority: gone}
    - {ReplicaSet: e, priority: gone}
    - {ReplicationController: f, priority: gone}
    - {StatefulSet: g, replicas: 0, priority: gone}
    - {Notebook: h, priority: gone, annotations: {kubeflow-resource-stopped: T}}
    - {StatefulSet: h, owner: Notebook h, replicas: 0, priority: gone}
    - {Deployment: exists, priority: high}
    - {Deployment: empty, priority: ""}
  findings:
    - {rule: missing-priority-class, kind: CronJob, name: a, message: ~gone, details: {classes: [gone]}}
    - {kind: DaemonSet}
    - {kind: Deployment, name: c}
    - {kind: Job, name: d}
    - {kind: ReplicaSet, name: e}
    - {kind: ReplicationController}
    - {kind: StatefulSet, name: g}
    - {kind: Notebook}

- name: every job of a runtime is looked up, and no name is special
  add:
    - {PriorityClass: system-cluster-critical}
    - {ClusterRuntime: /a, jobs: {first: {priority: system-cluster-critical}, second: {}, third: {priority: gone}}}
    - {Runtime: b, jobs: {first: {priority: system-node-critical}, second: {priority: gone}, third: {priority: gone}}}
  findings:
    - {kind: ClusterTrainingRuntime, namespace: null, details: {classes: [gone]}}
    - {kind: TrainingRuntime, namespace: ml, details: {classes: [gone, system-node-critical]}}

- name: a missing class is the cause of a stuck set, until it is created
  steps:
    - add: [*high, {StatefulSet: db, replicas: 2, ready: [0], size: 1Gi, priority: gone}]
    - at: 1h
      findings: [{rule: missing-priority-class}, {rule: stuck-scale-out, cause: missing-priority-class, details: {classes: [gone]}}]
    - {at: 2h, add: [{PriorityClass: gone}, {Member: db-1}], findings: []}

- name: no class is missing because the list failed
  add: [*high, {Deployment: web, priority: high}]
  failed: [PriorityClass]
  snapshot: {errors: [~PriorityClass], skippedRules: [missing-priority-class]}
  findings: []
