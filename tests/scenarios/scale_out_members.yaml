# Which members never ran, and which may hold data. Findings are listed by rule, then name.

- name: OrderedReady stops at the first new member
  add:
    - {StatefulSet: db, replicas: 5, ready: [0]}
    - {Member: db-1, <<: &fresh {created: T-1h, unschedulable: "0/2 nodes are available: 2 Insufficient cpu."}}
  findings: [{rule: stuck-scale-out, details: {replicas: 5, revertTo: 1}}]

- name: Parallel tries them all, and the lowest sets the time
  add:
    - {StatefulSet: db, replicas: 4, parallel: true, ready: [0, 1]}
    - {Member: db-2, <<: *fresh}
    - {Member: db-3, <<: *fresh, created: T-1m}
  findings: [{rule: stuck-scale-out, since: T-1h, details: {replicas: 4, revertTo: 2}}]

- name: revertTo is a count, not an ordinal
  add:
    - {StatefulSet: db, replicas: 3, spec.ordinals.start: 5, ready: [5, 6]}
    - {Member: db-7, <<: *fresh}
  findings: [{rule: stuck-scale-out, message: ~db-7, details: {replicas: 3, revertTo: 2}}]

- name: a set whose first pod never ran has nothing to go back to
  add: [{StatefulSet: db, replicas: 3}, {Member: db-0, <<: *fresh}]
  findings: [{rule: stuck-scale-out, details: {replicas: 3, revertTo: absent}}]

- name: the largest count there is
  add:
    - {StatefulSet: db, replicas: 2147483647, ready: [0]}
    - {StatefulSet: wide, replicas: 2147483647, parallel: true, spec.ordinals.start: 7, ready: [7]}
    - {Member: db-1, <<: *fresh}
    - {Member: wide-8, <<: *fresh}
  findings:
    - {rule: stuck-scale-out, name: db, details: {replicas: 2147483647, revertTo: 1}}
    - {rule: stuck-scale-out, name: wide, details: {revertTo: 1}}

- name: an ordinal that waits behind a syncing member is not stuck
  steps:
    - add: [{StatefulSet: db, replicas: 3, ready: [0]}, {Member: db-1, created: T, state: starting}]
    - {at: 40m, findings: []}
    - {at: 41m, add: [{Member: db-1, created: T, since: T+41m}], findings: []}

- name: a new member that has a node is not a stuck scale-out
  steps:
    - add: [{StatefulSet: db, replicas: 2, ready: [0]}, {Member: db-1, created: T, state: pulling}]
    - {at: 10m, findings: []}

- name: healthy, parked and departing sets are not stuck
  steps:
    - add:
        - {StatefulSet: healthy, replicas: 2, ready: [0, 1]}
        - {StatefulSet: parked, replicas: 0}
        - {StatefulSet: departing, replicas: 2, deleted: T-1h}
        - {StatefulSet: shrunk, ready: [0]}
        - {Member: shrunk-1, <<: *fresh}
    - {at: 1h, findings: []}

- name: an unbound claim proves a member new, however old the claim
  add: [&db {StatefulSet: db, replicas: 2, ready: [0]}, {Member: db-1, <<: *fresh, claim: {created: T-9d, pending: true}}]
  findings: &never-ran [{rule: stuck-scale-out, details: {revertTo: 1}}]

- name: a bound claim proves it if born up to two seconds before the pod
  add: [*db, {Member: db-1, <<: *fresh, claim: {created: T-1h2s, volume: {created: T-59m}}}]
  findings: *never-ran

- name: a claim three seconds older than its pod may hold data
  add: [*db, {Member: db-1, <<: *fresh, claim: {created: T-1h3s}}]
  findings: &may-have-run [{rule: stuck-replica, details: {revertTo: absent}}]

- name: a claim younger than its pod may hold data
  add: [*db, {Member: db-1, <<: *fresh, claim: {created: T-59m59s}}]
  findings: *may-have-run

- name: a Pending claim that names a volume may hold data
  add: [*db, {Member: db-1, <<: *fresh, claim: {created: T-9d, pending: true, spec.volumeName: disk-1}}]
  findings: *may-have-run

- name: a Pending claim that was once bound may hold data
  add:
    - *db
    - {Member: db-1, <<: *fresh, claim: {created: T-9d, pending: true, annotations: {pv.kubernetes.io/bind-completed: "yes"}}}
  findings: *may-have-run

- name: a new claim on a volume of another name may hold data
  add: [*db, {Member: db-1, <<: *fresh, claim: {volume: {name: disk-1}}}]
  findings: *may-have-run

- name: a new claim on an older volume may hold data
  add: [*db, {Member: db-1, <<: *fresh, claim: {volume: {created: T-9d}}}]
  findings: *may-have-run

- name: a new claim whose volume is not to be seen may hold data
  add: [*db, {Member: db-1, <<: *fresh, claim: {volume: {metadata.name: unrelated}}}]
  findings: *may-have-run

- name: a new claim with a data source may hold data
  add: [*db, {Member: db-1, <<: *fresh, claim: {spec.dataSourceRef: {kind: VolumeSnapshot, name: s}}}]
  findings: *may-have-run

- name: one old claim among several is enough
  add:
    - {<<: *db, templates: [data, wal]}
    - {Member: db-1, <<: *fresh}
    - {Claim: wal-db-1}
  findings: *may-have-run

- name: an evicted member
  add: [*db, {Member: db-1, <<: &evicted {<<: *fresh, claim: {created: T-30d}}}]
  flags: [--fail-on, critical]
  status: 4
  findings:
    - {rule: stuck-replica, severity: critical, kind: StatefulSet, name: db, cause: insufficient-resources,
       since: T-1h, message: ~db-1}

- name: an evicted member has stuckAfter to find a node
  add: [*db, {Member: db-1, <<: *evicted, created: T-5m}]
  findings: []

- name: an evicted member below a new one is never part of the revert
  add:
    - {StatefulSet: db, replicas: 3, parallel: true, ready: [0]}
    - {Member: db-1, <<: *evicted}
    - {Member: db-2, <<: *fresh}
  findings: [{rule: stuck-replica, message: ~db-1}, {rule: stuck-scale-out, details: {revertTo: 2}}]
  summary: {stuckSets: 1}

- name: ordinals that wait behind an evicted member are not stuck themselves
  steps:
    - add: [{StatefulSet: db, replicas: 3, ready: [0]}, {Member: db-1, <<: *evicted}]
    - {at: 1h, findings: *may-have-run}

- name: a new member below a running one cannot be reverted
  add: [{StatefulSet: db, replicas: 3, parallel: true, ready: [0, 2]}, {Member: db-1, <<: *fresh}]
  findings: *may-have-run

- name: history exposes an old member whose pod and claim were both replaced
  steps:
    - add: [{StatefulSet: db, replicas: 2, ready: [0, 1]}]
    - at: 2h
      add: [{Member: db-1, <<: *fresh, uid: second, created: T+1h, claim: {uid: second}}]
      findings: *may-have-run

- name: history is the only evidence for a set without claims
  steps:
    - add: [{StatefulSet: db, replicas: 2, templates: [], parallel: true, ready: [0, 1]}]
    - at: 2h
      add:
        - {StatefulSet: db, replicas: 3, templates: [], parallel: true}
        - {Member: db-1, <<: *fresh, uid: second, created: T+1h}
        - {Member: db-2, <<: *fresh, created: T+1h}
      findings: [{rule: stuck-replica, message: ~db-1}, {rule: stuck-scale-out, details: {revertTo: 2}}]

- name: no pod and a Bound claim is undecidable without history
  add:
    - *db
    - &bound {Claim: data-db-1, created: T+1h}
    - &refused
      Event: e
      about: StatefulSet db
      since: T+1h
      lastTimestamp: T+1h59m
      message: >-
        create Pod db-1 in StatefulSet db failed error: pods "db-1" is forbidden:
        exceeded quota: team, requested: pods=1, used: pods=1, limited: pods=1
  at: 2h
  findings: [{rule: stuck-replica, cause: quota-exceeded}]

- name: history that shows a lower count without the claim decides it
  steps:
    - add: [&smaller {StatefulSet: db, replicas: 1, ready: [0]}]
    - at: 2h
      add: [*db, *bound, *refused]
      findings: &decided [{rule: stuck-scale-out, cause: quota-exceeded, since: T+1h, details: {revertTo: 1}}]
    - {at: 3h, findings: *decided}

- name: not if the claim was there at the lower count
  steps:
    - add: [*smaller, {Claim: data-db-1}]
    - {at: 2h, add: [*db, *refused], findings: *may-have-run}

- name: not if the member was seen scheduled since
  steps:
    - add: [*smaller]
    - {at: 1h, add: [*db, {Member: db-1, created: T+1h}]}
    - {at: 2h, remove: [Pod db-1], add: [*refused]}
    - {at: 3h, findings: *may-have-run}

- name: not if the lower count was another set's
  steps:
    - add: [{<<: *smaller, uid: earlier}]
    - {at: 2h, add: [*db, *bound, *refused], findings: *may-have-run}

- name: a rollout that cannot place its first pod
  add:
    - &rolling {StatefulSet: db, replicas: 3, ready: [0, 1], status.updateRevision: r2}
    - {Member: db-2, <<: *evicted, revision: r2}
  findings: [{rule: stuck-replica, cause: insufficient-resources, advice: ~roll}]

- name: a rollout whose first pod has a node and never starts
  steps:
    - add: [*rolling, {Member: db-2, created: T, state: pulling, revision: r2, claim: {created: T-30d}}]
      findings: []
    - {at: 1h, findings: *may-have-run}

- name: a rollout that is making progress
  add: [*rolling, {Member: db-2, created: T-1h, revision: r2, claim: {created: T-30d}}]
  findings: []

- name: one change scales out and breaks the template
  add: [*rolling, {Member: db-2, <<: *fresh, revision: r2}]
  findings: [{rule: stuck-scale-out, advice: ~roll}]

- name: the advice for an operator's set names the operator's resource
  add:
    - {NebulaCluster.apps.nebula-graph.io: graph, spec.storaged.replicas: 4}
    - StatefulSet: graph-storaged
      owner: NebulaCluster.apps.nebula-graph.io graph
      replicas: 4
      parallel: true
      templates: [storaged-log, storaged-data]
      ready: [0, 1, 2]
    - {Member: graph-storaged-3, <<: *fresh}
  findings:
    - {rule: stuck-scale-out, name: graph-storaged, advice: ~NebulaCluster, details: {replicas: 4, revertTo: 3}}

- name: an operator that leaves no ownerReference is still recognised
  add: [{postgresql.acid.zalan.do: db, spec.numberOfInstances: 2}, *db, {Member: db-1, <<: *fresh}]
  findings: [{rule: stuck-scale-out, advice: ~postgresql}]

- name: sets of one name in two namespaces are judged apart
  add: [*db, {Member: db-1, <<: *fresh}, {StatefulSet: other/db, replicas: 2, ready: [0, 1]}]
  findings: [{rule: stuck-scale-out, namespace: ml}]

- name: members that ran before a pause at zero are not new afterwards
  steps:
    - add: [{StatefulSet: db, replicas: 2, templates: [], ready: [0, 1]}]
    - {at: 1h, remove: [Pod db-0, Pod db-1], add: [{StatefulSet: db, replicas: 0, templates: []}]}
    - at: 3h
      add: [{StatefulSet: db, replicas: 2, templates: [], ready: [0]}, {Member: db-1, <<: *fresh, created: T+2h}]
      findings: *may-have-run

- name: an Event from before the pod was last seen does not date its absence
  steps:
    - add:
        - {StatefulSet: db, replicas: 2, ready: [0, 1]}
        - {Event: old, about: StatefulSet db, since: T-40m, reason: FailedCreate, message: "exceeded quota: q"}
    - {at: 1m, remove: [Pod db-1], findings: []}
    - {at: 16m, findings: [{rule: stuck-replica, since: T}]}
