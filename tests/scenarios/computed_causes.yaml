# Causes that are worked out from the objects. A refusal with no Event dates from the first scan.

- name: every exceeded key of every quota, with its numbers
  steps:
    - add:
        - {StatefulSet: db, replicas: 3, ready: [0, 1], size: 10Gi, requests: {cpu: 1500m, memory: 2Gi}}
        - {Quota: compute, hard: {cpu: "4", requests.memory: 5Gi, pods: "3"}, used: {cpu: "3", requests.memory: 4Gi, pods: "2"}}
        - {Quota: other/elsewhere, hard: {pods: "0"}}
        - {Quota: size, hard: {count/pods: "2"}, used: {count/pods: "2"}}
      findings: []
    - at: 1h
      findings:
        - rule: stuck-scale-out
          cause: quota-exceeded
          since: T
          message: "~compute & requested 1500m, used 3, hard 4"
          details:
            revertTo: 2
            orphansToFree: absent
            exceeded:
              - {quota: compute, resource: cpu, requested: 1500m, used: "3", hard: "4"}
              - {quota: compute, resource: requests.memory, requested: 2Gi, used: 4Gi, hard: 5Gi}
              - {quota: size, resource: count/pods, requested: "1", used: "2", hard: "2"}

- name: a replica that ran before is charged for its pod, and not again for its claim
  steps:
    - add:
        - {StatefulSet: db, replicas: 3, ready: [0, 2], size: 10Gi, requests: {cpu: "2"}}
        - {Claim: data-db-1}
        - {Quota: q, hard: {cpu: "5", requests.storage: 30Gi}, used: {cpu: "4", requests.storage: 30Gi}}
    - at: 1h
      findings:
        - {rule: stuck-replica, cause: quota-exceeded,
           details: {revertTo: absent, exceeded: [{resource: cpu, requested: "2", used: "4", hard: "5"}]}}

- name: each claim template is charged, under its own class's keys
  steps:
    - add:
        - {StatefulSet: db, replicas: 2, ready: [0], templates: [data, log], size: 10Gi, class: fast}
        - Quota: q
          hard: {fast.storageclass.storage.k8s.io/requests.storage: 39Gi, persistentvolumeclaims: "3",
                 slow.storageclass.storage.k8s.io/persistentvolumeclaims: "0"}
          used: {fast.storageclass.storage.k8s.io/requests.storage: 20Gi, persistentvolumeclaims: "2",
                 slow.storageclass.storage.k8s.io/persistentvolumeclaims: "0"}
    - at: 1h
      findings:
        - details:
            exceeded:
              - {resource: fast.storageclass.storage.k8s.io/requests.storage, requested: 20Gi, used: 20Gi, hard: 39Gi}
              - {resource: persistentvolumeclaims, requested: "2", used: "2", hard: "3"}

- name: orphans are named only while they would free enough
  steps:
    - add:
        - {StatefulSet: db, replicas: 2, ready: [0], size: 10Gi}
        - {Claim: large, size: 6Gi}
        - {Claim: medium, size: 3Gi}
        - {Claim: small, size: 1Gi}
        - {Claim: kept, size: 50Gi, annotations: {stranded/keep: "true"}}
        - {Claim: other/far, size: 50Gi}
        - {Quota: q, hard: {requests.storage: 74Gi}, used: &storage {requests.storage: 70Gi}}
    - {at: 1h, findings: [{message: ~large, details: {orphansToFree: [large]}}]}
    - at: 2h
      add: [{Quota: q, hard: {requests.storage: 71Gi}, used: *storage}]
      findings: [{details: {orphansToFree: [large, medium]}}]
    - at: 3h
      add: [{Quota: q, hard: {requests.storage: 69Gi}, used: *storage}]
      findings: [{cause: quota-exceeded, details: {orphansToFree: absent}}]

- name: only an orphan of the class frees that class's count
  steps:
    - add:
        - {StatefulSet: db, size: 1Gi, class: fast}
        - {Claim: a-slow, size: 90Gi}
        - {Claim: b-fast, class: fast}
        - {Quota: q, hard: &one {fast.storageclass.storage.k8s.io/persistentvolumeclaims: "1"}, used: *one}
    - {at: 1h, findings: [{details: {orphansToFree: [b-fast]}}]}

- name: missing requests, LimitRanges and scopes
  steps:
    - add:
        - {StatefulSet: a/bare, templates: []}
        - {Quota: a/q, hard: {cpu: "4", limits.memory: 1Gi}}
        - {StatefulSet: b/defaulted, templates: []}
        - {Quota: b/q, hard: {cpu: "4"}}
        - {LimitRange: b/r, spec.limits: [{type: Container, defaultRequest: {cpu: "5"}}]}
        - {StatefulSet: c/large-claim, size: 2Gi}
        - {Claim: c/shows-that-claims-were-dumped}
        - {LimitRange: c/r, spec.limits: [{type: PersistentVolumeClaim, max: {storage: 1Gi}}]}
        - {StatefulSet: d/large-limit, templates: [], limits: {cpu: "1"}}
        - {LimitRange: d/r, spec.limits: [{type: Container, max: {cpu: 500m}}]}
        - {StatefulSet: e/out-of-scope, templates: [], requests: {cpu: "1"}}
        - {Quota: e/q, hard: {cpu: "0"}, spec.scopes: [NotTerminating]}
        - {Quota: e/jobs, hard: {pods: "0"}, spec.scopes: [Terminating]}
    - at: 1h
      findings:
        - {name: bare, cause: quota-needs-requests,
           details: {exceeded: absent, unspecified: [{resource: cpu, containers: [main]}, {resource: limits.memory}]}}
        - {name: defaulted, cause: quota-exceeded, details: {exceeded: [{requested: "5", used: "0", hard: "4"}]}}
        - {name: large-claim, cause: limit-range, details: {outOfRange: [{resource: storage, bound: 1Gi, value: ~2Gi}]}}
        - {name: large-limit, cause: limit-range, details: {outOfRange: [{container: main, constraint: max, bound: 500m}]}}
        - {name: out-of-scope, details: {exceeded: [{quota: q}]}}

- name: an Event gives the numbers when the template would fit, and yields when it would not
  steps:
    - add:
        - {StatefulSet: db, replicas: 2, ready: [0], size: 1Gi, requests: {cpu: "1"}}
        - {Quota: q, hard: {cpu: "2"}, used: {cpu: "1"}}
        - Event: e
          about: StatefulSet db
          message: >-
            create Pod db-1 in StatefulSet db failed error: pods "db-1" is forbidden: exceeded quota: q,
            requested: cpu=1100m, used: cpu=1, limited: cpu=2
      findings: [{cause: quota-exceeded, since: T-1h, details: {exceeded: [{quota: q, resource: cpu, requested: 1100m, used: "1", hard: "2"}]}}]
    - at: 1m
      add: [{Quota: q, hard: {cpu: 1500m}, used: {cpu: "1"}}]
      findings: [{details: {exceeded: [{requested: "1", hard: 1500m}]}}]

- name: a pod that fits no node shows what it requests
  add:
    - {StatefulSet: db}
    - {Member: db-0, created: T-1h, requests: {cpu: "64"}, unschedulable: 2 Insufficient cpu.}
  findings: [{cause: insufficient-resources, details: {requests: {cpu: "64"}}}]
