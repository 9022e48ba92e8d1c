# A scan in which one list failed still learns from the others, and concludes nothing from the gap.

- name: a pod that is seen while the claims are not restarts idle time
  steps:
    - bound: [a]
      claims: {a: orphan}
    - {at: 1d, add: [{Pod: visitor, mounts: [a]}], failed: [Claim], status: 3, summary: {volumes: 0}}
    - at: 2d
      remove: [Pod visitor]
      claims: {a: {state: orphan, idleSince: T+2d, seenMounted: true, onlyByName: ~visitor}}

- name: a failed list of claims only pauses idle time
  steps:
    - bound: [a]
      claims: {a: orphan}
    - {at: 1h, failed: [Claim], status: 3}
    - {at: 2h, claims: {a: {state: orphan, idleSince: T}}}

- name: a set's pod is no bare pod because the list of sets failed
  steps:
    - {add: [{StatefulSet: db, replicas: 2, ready: [0, 1]}], failed: [StatefulSet], status: 3}
    - at: 1h
      remove: [Pod db-1]
      add: [{StatefulSet: db, replicas: 1}]
      claims: {data-db-1: {state: leftover, onlyByName: null}}

- name: a member that ran while the list of sets failed is remembered
  steps:
    - {add: [{StatefulSet: db, replicas: 2, templates: [], ready: [0, 1]}], failed: [StatefulSet], status: 3}
    - at: 2h
      add: [{Member: db-1, <<: &fresh {uid: second, created: T+1h, unschedulable: 2 Insufficient cpu.}}]
      findings: [{rule: stuck-replica}]

- name: without the volumes a new member is neither a scale-out nor a lost replica
  steps:
    - add: [{StatefulSet: db, replicas: 2, ready: [0]}, {Member: db-1, <<: *fresh}]
      at: 2h
      findings: [{rule: stuck-scale-out}]
    - {at: 3h, failed: [Volume], status: 3, findings: []}

- name: any holder whose kind is no longer scanned counts, not only the former owner
  config: {platforms: [{group: example.com, kind: Studio, claims: [{path: spec.disk}]}]}
  steps:
    - add: [{Notebook.kubeflow.org: lab, mounts: ["a:/home/jovyan"]}, {Studio.example.com: s, spec.disk: a}]
      bound: [a]
      claims: {a: held/workspace}
    - at: 1h
      config: {}
      remove: [Notebook.kubeflow.org lab]
      claims: {a: {state: orphan, onlyByName: ~Studio, dueAt: null}}
