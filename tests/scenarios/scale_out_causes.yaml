# Why a new member does not run, and since when. Findings are listed by rule, then name.

- name: too little CPU
  add:
    - &db {StatefulSet: db, replicas: 3, ready: [0, 1]}
    - Member: db-2
      created: T-1h
      since: T-59m
      unschedulable: >-
        0/5 nodes are available: 2 Insufficient cpu, 3 node(s) didn't match Pod's node
        affinity/selector. preemption: 0/5 nodes are available: 5 No preemption victims found.
  findings:
    - {rule: stuck-scale-out, severity: warning, kind: StatefulSet, namespace: ml, name: db, since: T-59m,
       cause: insufficient-resources, message: ~Insufficient cpu, advice: ~\w, details: {replicas: 3, revertTo: 2}}
  claims: {data-db-2: in-use}
  summary: {stuckSets: 1}

- name: the scheduler's message gives the cause
  add:
    - {StatefulSet: a-memory}
    - {StatefulSet: b-gpu}
    - {StatefulSet: c-taint}
    - {StatefulSet: d-spread}
    - {StatefulSet: e-attach-limit}
    - {StatefulSet: f-no-volume}
    - {StatefulSet: g-gate}
    - {Member: a-memory-0, created: T-1h, unschedulable: "0/2 nodes are available: 2 Insufficient memory."}
    - {Member: b-gpu-0, created: T-1h, unschedulable: "0/2 nodes are available: 2 Insufficient example.com/gpu."}
    - {Member: c-taint-0, created: T-1h, unschedulable: "0/2 nodes are available: 2 node(s) had untolerated taint {pool: gpu}."}
    - {Member: d-spread-0, created: T-1h, unschedulable: "0/2 nodes are available: 2 node(s) didn't match pod anti-affinity rules."}
    - {Member: e-attach-limit-0, created: T-1h, unschedulable: "0/2 nodes are available: 2 node(s) exceed max volume count."}
    - Member: f-no-volume-0
      created: T-1h
      claim: {pending: true}
      unschedulable: "0/2 nodes are available: 2 node(s) didn't find available persistent volumes to bind."
    - {Member: g-gate-0, created: T-1h, state: gated}
  findings:
    - {name: a-memory, cause: insufficient-resources}
    - {name: b-gpu, cause: insufficient-resources}
    - {name: c-taint, cause: scheduling-constraints}
    - {name: d-spread, cause: scheduling-constraints}
    - {name: e-attach-limit, cause: scheduling-constraints}
    - {name: f-no-volume, cause: storage}
    - {name: g-gate, cause: scheduling-gated}
  summary: {stuckSets: 7, strandedVolumes: 0}

- name: a storage class that does not exist
  add:
    - *db
    - Member: db-2
      created: T-1h
      claim: {pending: true, class: fastest}
      unschedulable: "0/2 nodes are available: pod has unbound immediate PersistentVolumeClaims."
    - {Event: e, about: Claim data-db-2, reason: ProvisioningFailed,
       message: storageclass.storage.k8s.io "fastest" not found}
  findings: [{rule: stuck-scale-out, cause: storage, message: ~fastest, details: {revertTo: 2}}]

- name: a dead provisioner leaves the pod with no condition at all
  steps:
    - add:
        - *db
        - Member: db-2
          created: T-1h
          state: unplaced
          claim: {pending: true, annotations: {volume.kubernetes.io/selected-node: node-1}}
    - {at: 15m, findings: [{rule: stuck-scale-out, cause: storage, details: {revertTo: 2}}]}

- name: a claim that waits for its pod's node is not the cause, whatever old Events say
  add:
    - *db
    - {Member: db-2, created: T-1h, claim: {pending: true}, unschedulable: &cpu "0/2 nodes are available: 2 Insufficient cpu."}
    - Event: e
      about: Pod db-2
      reason: FailedScheduling
      message: "0/2 nodes are available: pod has unbound immediate PersistentVolumeClaims."
      firstTimestamp: null
      lastTimestamp: null
      eventTime: "2026-02-28T22:00:00.000000Z"
  findings: [{rule: stuck-scale-out, cause: insufficient-resources, since: T-1h}]

- name: a CPU quota refuses the pod
  add:
    - *db
    - {Claim: data-db-2, created: T-50m, pending: true}
    - Event: later
      about: StatefulSet db
      since: T-10m
      message: &quota >-
        create Pod db-2 in StatefulSet db failed error: pods "db-2" is forbidden:
        exceeded quota: team, requested: cpu=2, used: cpu=4, limited: cpu=5
    - {Event: first, about: StatefulSet db, since: T-50m, message: *quota}
  findings:
    - {rule: stuck-scale-out, cause: quota-exceeded, since: T-50m, message: ~team, details: {replicas: 3, revertTo: 2}}
  claims: {data-db-2: held}

- name: the refusal's message gives the cause
  add:
    - {StatefulSet: a, replicas: 2, ready: [0]}
    - {StatefulSet: b, replicas: 2, ready: [0]}
    - {StatefulSet: c, replicas: 2, ready: [0]}
    - {StatefulSet: d, replicas: 2, ready: [0]}
    - {StatefulSet: e, replicas: 2, ready: [0]}
    - {StatefulSet: f, replicas: 2, ready: [0]}
    - {StatefulSet: g, replicas: 2, ready: [0]}
    - Event: a
      about: StatefulSet a
      message: >-
        create Pod a-1 in StatefulSet a failed error: failed to create PVC data-a-1:
        persistentvolumeclaims "data-a-1" is forbidden: exceeded quota: team,
        requested: requests.storage=10Gi, used: requests.storage=10Gi, limited: requests.storage=15Gi
    - Event: b
      about: StatefulSet b
      message: >-
        Create Pod b-1 in StatefulSet b failed error: pods "b-1" is forbidden:
        no PriorityClass with name urgent was found
    - Event: c
      about: StatefulSet c
      message: >-
        (combined from similar events): create Pod c-1 in StatefulSet c failed error: pods "c-1"
        is forbidden: maximum memory usage per Container is 1Gi, but limit is 2Gi
    - Event: d
      about: StatefulSet d
      message: >-
        create Claim data-d-1 for Pod d-1 in StatefulSet d failed error: persistentvolumeclaims
        "data-d-1" is forbidden: maximum storage usage per PersistentVolumeClaim is 5Gi, but request is 10Gi
    - Event: e
      about: StatefulSet e
      message: >-
        create Pod e-1 in StatefulSet e failed error: pods "e-1" is forbidden:
        failed quota: team: must specify limits.memory for: main
    - Event: f
      about: StatefulSet f
      message: >-
        create Pod f-1 in StatefulSet f failed error: admission webhook "policy.example.com"
        denied the request: unsigned image
    - Event: g
      about: StatefulSet g
      message: >-
        create Pod g-1 in StatefulSet g failed error: pods "g-1" is forbidden:
        minimum cpu usage per Container is 200m, but request is 50m
  findings:
    - {rule: stuck-scale-out, name: a, cause: quota-exceeded, details: {revertTo: 1}}
    - {rule: stuck-scale-out, name: b, cause: missing-priority-class, message: ~urgent}
    - {rule: stuck-scale-out, name: c, cause: limit-range}
    - {rule: stuck-scale-out, name: d, cause: limit-range}
    - {rule: stuck-scale-out, name: e, cause: quota-needs-requests}
    - {rule: stuck-scale-out, name: f, cause: webhook, message: ~unsigned image}
    - {rule: stuck-scale-out, name: g, cause: limit-range}

- name: with no Event, the wait starts at the first snapshot that showed it
  steps:
    - {add: [{StatefulSet: db, replicas: 2, ready: [0, 1]}], findings: []}
    - {at: 1h, add: [*db], findings: []}
    - {at: 1h14m, findings: []}
    - {at: 1h15m, findings: [{rule: stuck-scale-out, cause: unknown, since: T+1h, details: {revertTo: 2}}]}

- name: the finding outlives its Event
  steps:
    - add: [*db, {Event: e, about: StatefulSet db, message: *quota}]
      findings: [{cause: quota-exceeded}]
    - {at: 2h, remove: [Event e], findings: [{rule: stuck-scale-out, details: {revertTo: 2}}]}

- name: the Event of an earlier set of that name says nothing
  add: [{<<: *db, uid: second}, {Event: e, about: StatefulSet db, message: *quota}]
  findings: []

- name: the Event of another ordinal does not date this one
  add:
    - {StatefulSet: db, replicas: 4, ready: [0, 1, 2]}
    - {Event: e, about: StatefulSet db, message: *quota}
  findings: []

- name: a member is stuck after stuckAfter, until it runs
  steps:
    - {add: [*db, &fresh {Member: db-2, created: T, unschedulable: *cpu}], findings: []}
    - {at: 14m59s, findings: []}
    - {at: 15m, findings: [{rule: stuck-scale-out, since: T}]}
    - {at: 1h, add: [{Member: db-2, created: T}], findings: [], summary: {stuckSets: 0}}

- name: stuckAfter can be set
  config: {scaleOuts: {stuckAfter: 2h}}
  steps:
    - {at: 1h, add: [*db, *fresh], findings: []}
    - {at: 2h, findings: [{rule: stuck-scale-out}]}

- name: the cluster autoscaler is adding a node
  at: 20m
  add: [*db, *fresh, {Event: e, about: Pod db-2, type: Normal, reason: TriggeredScaleUp, since: T, lastTimestamp: T+19m}]
  findings: [{rule: stuck-scale-out, cause: insufficient-resources, message: ~autoscaler}]

- name: a node autoscaler keeps nominating a node
  at: 20m
  add: [*db, *fresh, {Event: e, about: Pod db-2, type: Normal, reason: Nominated, since: T, lastTimestamp: T+19m}]
  findings: [{rule: stuck-scale-out, message: ~autoscaler}]

- name: an autoscaler that helps another pod is not mentioned
  at: 20m
  missing: [Pod db-20]
  add: [*db, *fresh, {Event: e, about: Pod db-20, type: Normal, reason: Nominated, since: T, lastTimestamp: T+19m}]
  findings: [{rule: stuck-scale-out, message: "~^(?!.*autoscaler)"}]
