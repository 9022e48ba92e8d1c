# What Kubernetes' own objects hold.

- name: a pod that has not finished uses its claims
  add:
    - {Pod: running, mounts: [a, b]}
    - {Pod: waiting, mounts: [c], unschedulable: 1 Insufficient cpu.}
    - {Pod: lost, mounts: [d], state: lost}
    - {Pod: leaving, mounts: [e], deleted: T-1m}
  bound: [a, b, c, d, e, a2, other/a]
  claims:
    a: {state: in-use, reason: ~running, holders: ~running}
    b: in-use
    c: in-use
    d: in-use
    e: in-use
    a2: {state: orphan, holders: []}
    other/a: orphan

- name: an ephemeral volume is named after its pod and volume
  add:
    - Pod: build
      spec.volumes: [{name: scratch, ephemeral: {volumeClaimTemplate: {spec: {}}}}, {name: tmp, emptyDir: {}}]
  bound: [build-scratch, scratch, build-tmp]
  claims: {build-scratch: in-use, scratch: orphan, build-tmp: orphan}

- name: the Unused condition is believed when it is False
  add:
    - {Claim: busy, status.conditions: [{type: Unused, status: "False", lastTransitionTime: T-1h}]}
    - {Claim: idle, status.conditions: [{type: Unused, status: "True", lastTransitionTime: T-1h}]}
    - {Claim: stale, status.conditions: [{type: Unused, status: "True", lastTransitionTime: T-1h}]}
    - {Claim: resized, status.conditions: [{type: Resizing, status: "False"}]}
    - {Pod: reader, mounts: [stale]}
  claims: {busy: in-use, idle: orphan, stale: in-use, resized: orphan}

- name: a finished pod holds
  add:
    - {Pod: done, mounts: [a], state: succeeded}
    - {Pod: crashed, mounts: [b], state: failed}
  bound: [a, b, c]
  claims: {a: {state: held, reason: ~done}, b: held, c: orphan}

- name: every workload's template holds, even at zero or suspended
  add:
    - {Deployment: web, mounts: [a], spec.replicas: 0}
    - {ReplicaSet: web-1, mounts: [b], spec.replicas: 0}
    - {ReplicationController: legacy, mounts: [c], spec.replicas: 0}
    - {DaemonSet: agent, mounts: [d]}
    - {Job: import, mounts: [e], spec.suspend: true}
    - {StatefulSet: cache, mounts: [f], replicas: 0}
  bound: [a, b, c, d, e, f, web, other/a]
  claims:
    a: {state: held, reason: ~Deployment web}
    b: {state: held, reason: ~ReplicaSet web-1}
    c: {state: held, reason: ~ReplicationController legacy}
    d: {state: held, reason: ~DaemonSet agent}
    e: {state: held, reason: ~Job import}
    f: {state: held, class: other, reason: ~StatefulSet cache}
    web: orphan
    other/a: orphan

- name: a CronJob holds between runs, suspended or not
  add:
    - {CronJob: export, mounts: [a]}
    - {CronJob: backup, mounts: [b], spec.suspend: true}
  bound: [a, b, export]
  claims:
    a: {state: held, reason: ~CronJob export}
    b: {state: held, reason: ~CronJob backup}
    export: orphan

- name: every holder is listed
  add: [{Deployment: web, mounts: [a]}, {CronJob: backup, mounts: [a]}]
  bound: [a]
  claims: {a: {state: held, holders: "~Deployment web & CronJob backup"}}

- name: an ordinal in range is held in the gap between two pods
  steps:
    - add: [{StatefulSet: db, replicas: 2, ready: [0, 1]}]
      claims: {data-db-1: in-use}
    - at: 1h
      remove: [Pod db-1]
      bound: [data-db-2, logs-db-1, other/data-db-1]
      claims:
        data-db-1: {state: held, class: statefulset, reason: ~StatefulSet db}
        data-db-2: leftover/statefulset
        logs-db-1: orphan/other
        other/data-db-1: orphan/other
      findings: []

- name: each claim template counts
  add: [{StatefulSet: db, templates: [data, wal]}]
  bound: [data-db-0, wal-db-0, wal-db-1, wal-db]
  claims: {data-db-0: held, wal-db-0: held, wal-db-1: leftover, wal-db: orphan}

- name: the range starts at ordinals.start
  add: [{StatefulSet: db, replicas: 2, spec.ordinals.start: 5}]
  bound: [data-db-0, data-db-4, data-db-5, data-db-6, data-db-7]
  claims: {data-db-0: leftover, data-db-4: leftover, data-db-5: held, data-db-6: held, data-db-7: leftover}

- name: a set without a count has one replica
  add: [{StatefulSet: db, replicas: null}]
  bound: [data-db-0, data-db-1]
  claims: {data-db-0: held, data-db-1: leftover}

- name: a set scaled to zero holds every ordinal
  add: [{StatefulSet: db, replicas: 0}]
  bound: [data-db-0, data-db-40, data-db-old]
  claims: {data-db-0: held, data-db-40: held, data-db-old: orphan}

- name: an HPA widens the range of its own set only
  missing: [Deployment queue, StatefulSet other/queue]
  add:
    - {StatefulSet: db}
    - {StatefulSet: queue}
    - {StatefulSet: shifted, spec.ordinals.start: 10}
    - {HPA: db, target: StatefulSet db, max: 4}
    - {HPA: shifted, target: StatefulSet shifted, max: 2}
    - {HPA: same-name, target: Deployment queue, max: 4}
    - {HPA: other/queue, target: StatefulSet queue, max: 4}
  bound: [data-db-3, data-db-4, data-queue-1, data-shifted-11, data-shifted-12]
  claims:
    data-db-3: held
    data-db-4: leftover
    data-queue-1: leftover
    data-shifted-11: held
    data-shifted-12: leftover

- name: an HPA below the count does not narrow the range
  add: [{StatefulSet: db, replicas: 5}, {HPA: db, target: StatefulSet db, max: 2}]
  bound: [data-db-4, data-db-5]
  claims: {data-db-4: held, data-db-5: leftover}

- name: of two sets that spell one name, either holds
  add:
    - {StatefulSet: a-b, templates: [data], replicas: 1}
    - {StatefulSet: b, templates: [data-a], replicas: 3}
  bound: [data-a-b-2, data-a-b-3]
  claims: {data-a-b-2: held, data-a-b-3: leftover}

- name: an owner holds if it exists or cannot be checked
  missing: [ConfigMap settings, Database.example.com main, Deployment api]
  add:
    - {Deployment: web, mounts: []}
    - {Job: again, mounts: [], uid: second}
    - {Claim: living, owner: Deployment web}
    - {Claim: unlisted, owner: Database.example.com main}
    - {Claim: never-read, owner: ConfigMap settings}
    - {Claim: gone, owner: Deployment api}
    - {Claim: replaced, owner: Job again}
  claims:
    living: {state: held, reason: ~Deployment web}
    unlisted: {state: held, reason: ~Database main}
    never-read: held
    gone: orphan
    replaced: orphan

- name: an owner in another group is not the built-in kind of that name
  missing: [Deployment.example.com api]
  add: [{Deployment: web, mounts: []}, {Claim: a, owner: Deployment.example.com api}]
  bound: [b]
  claims: {a: held, b: orphan}

- name: a clone holds its source until it is bound
  add:
    - {Claim: copy-a, pending: true, spec.dataSource: {kind: PersistentVolumeClaim, name: a}}
    - {Claim: copy-b, pending: true, spec.dataSourceRef: {kind: PersistentVolumeClaim, name: b}}
    - {Claim: copy-c, spec.dataSource: {kind: PersistentVolumeClaim, name: c}}
    - Claim: copy-d
      pending: true
      spec.dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: d}
    - Claim: copy-e
      pending: true
      spec.dataSourceRef: {kind: PersistentVolumeClaim, name: e, namespace: images}
  bound: [a, b, c, d, images/e, e]
  claims:
    a: {state: held, reason: ~copy-a}
    b: held
    c: orphan
    d: orphan
    images/e: held
    e: orphan
    copy-a: orphan

- name: the finalizer of a snapshot under way holds, and that of a clone does not
  add:
    - {Claim: a, finalizers: [provisioner.storage.kubernetes.io/cloning-protection]}
    - {Claim: b, finalizers: [kubernetes.io/pvc-protection, snapshot.storage.kubernetes.io/pvc-as-source-protection]}
    - {Claim: c, finalizers: [kubernetes.io/pvc-protection]}
  claims: {a: orphan, b: held, c: orphan}

- name: a claim younger than minAge is held
  steps:
    - add: [{Claim: new, created: T-14m59s}, {Claim: old, created: T-15m}, {Claim: future, created: T+1h}]
      claims: {new: held, old: orphan, future: held}
    - {at: 1s, claims: {new: orphan}}

- name: minAge can be raised
  config: {volumes: {minAge: 2d}}
  add: [{Claim: new, created: T-1d}, {Claim: old, created: T-3d}]
  claims: {new: held, old: orphan}

- name: a minAge of zero switches youth off
  config: {volumes: {minAge: 0s}}
  add: [{Claim: new, created: T}, {Claim: future, created: T+1m}]
  claims: {new: orphan, future: orphan}

- name: a Namespace as the owner
  add: [{Namespace: other}, {Claim: a, owner: Namespace other}]
  claims: {a: held}
