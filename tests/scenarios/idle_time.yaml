# Observed idle time, when a claim falls due, and what it costs.

- name: idle time counts from the first scan, not from the claim's birth
  config: &all-classes {volumes: {delete: [workspace, statefulset, other]}}
  steps:
    - bound: [a]
      claims: {a: {createdAt: T-30d, idleSince: T, idleSeconds: 0, dueAt: T+14d}}
    - {at: 10h, claims: {a: {idleSince: T, idleSeconds: 10h, dueAt: T+14d}}, snapshot: {observedSince: T}}

- name: a year-old claim that was unmounted a minute ago
  steps:
    - add: [{Claim: a, created: T-365d}, {Pod: p, mounts: [a]}]
      claims: {a: {state: in-use, idleSince: null, dueAt: null}}
    - {at: 1m, remove: [Pod p], claims: {a: {state: orphan, idleSeconds: 0s..1m}}}

- name: use, a holder or protection restarts the count
  steps:
    - bound: [used, held, kept, untouched]
      claims: {used: orphan, held: orphan, kept: orphan, untouched: orphan}
    - at: 5h
    - at: 6h
      add: [{Pod: p, mounts: [used]}, {Job: j, mounts: [held]}, {Claim: kept, labels: {stranded/keep: "true"}}]
    - {at: 7h, remove: [Pod p, Job j], add: [{Claim: kept}]}
    - at: 9h
      claims:
        used: &restarted {idleSince: T+7h, idleSeconds: 2h}
        held: *restarted
        kept: *restarted
        untouched: {idleSince: T, idleSeconds: 9h}

- name: a leftover that becomes an orphan keeps its count
  steps:
    - {add: [{StatefulSet: db}], bound: [data-db-1], claims: {data-db-1: leftover}}
    - {at: 5h, remove: [StatefulSet db], claims: {data-db-1: {state: orphan, idleSeconds: 5h}}}

- name: a gap over maxGap adds nothing, and takes nothing away
  config: *all-classes
  steps:
    - bound: [a]
      claims: {a: orphan}
    - {at: 26h, claims: {a: {idleSeconds: 26h}}}
    - {at: 52h1s, claims: {a: {idleSeconds: 26h}}}
    - {at: 53h1s, claims: {a: {idleSeconds: 27h, dueAt: T+14d26h1s}}}

- name: maxGap can be set
  config: {volumes: {maxGap: 8d}}
  steps:
    - bound: [a]
      claims: {a: orphan}
    - {at: 7d, claims: {a: {idleSeconds: 7d}}}

- name: a newer Unused transition shows a use between two scans
  steps:
    - add:
        - {Claim: a, status.conditions: &long-unused [{type: Unused, status: "True", lastTransitionTime: T-20d}]}
        - {Claim: b, status.conditions: *long-unused}
      claims: {a: {idleSeconds: 0}}
    - {at: 10h, claims: {a: {idleSeconds: 10h}}}
    - at: 20h
      add: [{Claim: a, status.conditions: [{type: Unused, status: "True", lastTransitionTime: T+19h}]}]
      claims: {a: {idleSeconds: 0s..1h}, b: {idleSeconds: 20h}}
    - {at: 25h, claims: {a: {idleSeconds: 5h..6h}}}

- name: an unknown verdict does not restart the count
  steps:
    - bound: [a]
      claims: {a: orphan}
    - at: 10h
    - {at: 11h, remove: [Pod kube-system/dns], status: 3, claims: {a: unknown}}
    - {at: 12h, add: [{Pod: kube-system/dns}], claims: {a: {idleSince: T, idleSeconds: 10h..12h}}}

- name: an unknown verdict does not bridge a gap
  steps:
    - bound: [a]
      claims: {a: orphan}
    - at: 10h
    - {at: 30h, add: [{PVCViewer.kubeflow.org: odd, spec.pvc: 7}], claims: {a: unknown}}
    - {at: 50h, remove: [PVCViewer.kubeflow.org odd], claims: {a: {state: orphan, idleSeconds: 10h}}}

- name: scans of another namespace neither restart the count nor bridge a gap
  steps:
    - bound: [a, other/b]
      claims: {a: orphan, other/b: orphan}
    - {at: 10h, flags: [-n, other]}
    - {at: 20h, claims: {a: {idleSince: T, idleSeconds: 20h}}}
    - {at: 40h, flags: [-n, other]}
    - {at: 60h, claims: {a: {idleSeconds: 20h}, other/b: {idleSeconds: 60h}}}

- name: only workspaces fall due by default
  add: [{Profile.kubeflow.org: /ml}, {StatefulSet: db}, {Job: j, mounts: [held-workspace]}]
  bound: [lab-workspace, held-workspace, data-db-1, stray]
  claims:
    lab-workspace: {dueAt: T+14d}
    held-workspace: {dueAt: null}
    data-db-1: {state: leftover, dueAt: null}
    stray: {state: orphan, dueAt: null}
  volumeFindings:
    - {rule: leftover-volume, severity: warning, name: data-db-1, message: ~db}
    - {rule: orphan-volume, name: lab-workspace}
    - {rule: orphan-volume, name: stray}

- name: the notice is always still to come
  config: {volumes: {grace: 20h, notice: 5h, delete: [statefulset]}}
  steps:
    - {add: [{StatefulSet: db}], bound: [data-db-1], claims: {data-db-1: {dueAt: T+20h}}}
    - {at: 18h, claims: {data-db-1: {dueAt: T+23h}}}
    - {at: 30h, claims: {data-db-1: {dueAt: T+35h}}}

- name: a claim that was never bound needs no notice
  config: *all-classes
  steps:
    - {add: [{Claim: a, pending: true}], claims: {a: {dueAt: T+1h}}}
    - {at: 40m, claims: {a: {dueAt: T+1h}}}
    - {at: 3h, claims: {a: {dueAt: T+3h}}}

- name: the price is the storage class's, else the default
  config: {volumes: {pricePerGiBMonth: {ssd: 0.17, default: 0.04}}}
  add:
    - {Claim: fast, class: ssd}
    - {Claim: data-db-1, size: 512Mi}
    - {Claim: data-db-0, size: 100Gi}
    - {StatefulSet: db}
  claims:
    fast: {storageClass: ssd, bytes: 10737418240, monthlyCost: 1.7}
    data-db-1: {monthlyCost: 0.02}
    data-db-0: {monthlyCost: 4.0}
  summary:
    {volumes: 3, strandedVolumes: 2, strandedBytes: 11274289152, strandedMonthlyCost: 1.72,
     states: {orphan: 1, leftover: 1, held: 1}}

- name: without a price the cost is not known
  config: {volumes: {pricePerGiBMonth: {ssd: 0.17}}}
  bound: [a]
  claims: {a: {monthlyCost: null}}

- name: the size is what was provisioned, else what was asked for
  add: [{Claim: a, size: 8Gi, spec.resources.requests.storage: 1Gi}, {Claim: b, size: 1500M, pending: true}]
  claims: {a: {bytes: 8589934592}, b: {bytes: 1500000000}}
