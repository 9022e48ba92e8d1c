# What protects a claim, and which state wins when several fit.

- name: stranded/keep on the claim
  add:
    - {Claim: annotated, annotations: {stranded/keep: "true"}}
    - {Claim: labelled, labels: {stranded/keep: "true"}}
    - {Claim: unreadable, annotations: {stranded/keep: please}}
    - {Claim: empty, labels: {stranded/keep: ""}}
    - {Claim: declined, annotations: {stranded/keep: "false"}}
    - {Claim: foreign, annotations: {example.com/keep: "true"}}
  claims:
    annotated: {state: protected, reason: ~stranded/keep, dueAt: null}
    labelled: protected
    unreadable: protected
    empty: protected
    declined: orphan
    foreign: orphan

- name: stranded/keep on the namespace
  add:
    - {Namespace: a, annotations: {stranded/keep: "true"}}
    - {Namespace: b, labels: {stranded/keep: "true"}}
    - {Namespace: c, annotations: {stranded/keep-until: "2026-04-01"}}
    - {Namespace: d, annotations: {stranded/keep-until: "2026-02-01"}}
    - {Namespace: e, annotations: {stranded/keep-until: spring}}
    - {Claim: a/declined, annotations: {stranded/keep: "false"}}
    - {Claim: c/expired, annotations: {stranded/keep-until: "2026-02-01"}}
  bound: [a/x, b/x, c/x, d/x, e/x, x]
  claims:
    a/x: {state: protected, reason: ~namespace}
    a/declined: protected
    b/x: protected
    c/x: protected
    c/expired: protected
    d/x: orphan
    e/x: protected
    x: orphan

- name: keep-until lasts through its day, or up to its time
  steps:
    - add:
        - {Claim: day, annotations: {stranded/keep-until: "2026-03-01"}}
        - {Claim: label, labels: {stranded/keep-until: "2026-03-01"}}
        - {Claim: time, annotations: {stranded/keep-until: "2026-03-01T14:00:00+02:00"}}
        - {Claim: past, annotations: {stranded/keep-until: "2026-02-28"}}
        - {Claim: unreadable, annotations: {stranded/keep-until: 01/02/2020}}
        - {Claim: impossible, annotations: {stranded/keep-until: "2020-02-31"}}
      claims: {day: protected, label: protected, time: protected, past: orphan}
    - {at: 11h59m, claims: {time: protected}}
    - {at: 12h1m, claims: {time: orphan}}
    - {at: 23h59m59s, claims: {day: protected}}
    - {at: 1d1s, claims: {day: orphan, label: orphan, unreadable: protected, impossible: protected}}

- name: an expired keep-until does not cancel keep
  add: [{Claim: a, labels: {stranded/keep: "true"}, annotations: {stranded/keep-until: "2020-01-01"}}]
  claims: {a: protected}

- name: a label that says keep outweighs an annotation that does not
  add:
    - {Claim: a, labels: {stranded/keep: "true"}, annotations: {stranded/keep: "false"}}
    - {Claim: b, labels: {stranded/keep: "false"}, annotations: {stranded/keep: "true"}}
  claims: {a: protected, b: protected}

- name: the tool's own volume
  add:
    - {Claim: history, labels: {app.kubernetes.io/name: stranded}}
    - {Claim: stranded, labels: {app.kubernetes.io/name: stranded-whales}}
  claims: {history: protected, stranded: orphan}

- name: a JupyterHub home is known by its labels, whatever its name
  add:
    - {Claim: hub-2019-user1, labels: {component: singleuser-storage}}
    - {Claim: b, labels: {hub.jupyter.org/username: user2}}
    - {Claim: c, annotations: {hub.jupyter.org/username: user3@example.com}}
    - Claim: d
      labels: {hub.jupyter.org/username: user4-40example-2ecom}
      annotations: {hub.jupyter.org/username: user4@example.com}
    - {Claim: hub-db, labels: {component: hub}}
  bound: [claim-user5]
  claims:
    hub-2019-user1: {state: protected, reason: ~JupyterHub}
    b: {state: protected, contact: user2}
    c: protected
    d: {state: protected, contact: user4@example.com}
    hub-db: orphan
    claim-user5: orphan

- name: Coder
  add:
    - {Claim: a, labels: {com.coder.resource: "true", com.coder.user.username: user1}}
    - {Claim: b, labels: {com.coder.workspace.id: 7f3a}}
    - {Claim: c, labels: {com.coder.resource: "false"}}
  bound: [coder-user2-dev-home, coder-user2-dev-cache]
  claims:
    a: {state: protected, reason: ~Coder, contact: user1}
    b: protected
    c: orphan
    coder-user2-dev-home: protected
    coder-user2-dev-cache: orphan

- name: DevWorkspace
  missing: [DevWorkspace.workspace.devfile.io ide]
  add:
    - {Claim: a, labels: {controller.devfile.io/devworkspace_pvc_type: per-user}}
    - {Claim: b, labels: {controller.devfile.io/mount-to-devworkspace: "true"}}
    - {Claim: storage-7f3a, owner: DevWorkspace.workspace.devfile.io ide}
  bound: [claim-devworkspace, claim-devworkspace-old]
  claims:
    a: {state: protected, reason: ~DevWorkspace}
    b: protected
    claim-devworkspace: protected
    storage-7f3a: held
    claim-devworkspace-old: orphan

- name: CloudNativePG
  missing: [Cluster.postgresql.cnpg.io pg]
  add:
    - {Claim: a, labels: {cnpg.io/cluster: pg}}
    - {Claim: b, labels: {cnpg.io/pvcRole: PG_WAL}}
    - {Claim: c, annotations: {cnpg.io/hibernateClusterManifest: "{}"}}
    - {Claim: d, labels: {cnpg.io/cluster: pg}, owner: Cluster.postgresql.cnpg.io pg}
    - {Claim: e, labels: {cluster: pg}}
  claims: {a: {state: protected, reason: ~CloudNativePG}, b: protected, c: protected, d: held, e: orphan}

- name: Strimzi
  add:
    - {Claim: a, annotations: {strimzi.io/delete-claim: "false"}}
    - {Claim: b, labels: {strimzi.io/cluster: events}}
  bound: [data-events-kafka-0]
  claims: {a: {state: protected, reason: ~Strimzi}, b: protected, data-events-kafka-0: orphan}

- name: the state of a virtual machine
  add: [{Claim: a, labels: {persistent-state-for: desktop}}]
  bound: [persistent-state-for-desktop]
  claims: {a: {state: protected, reason: ~KubeVirt}, persistent-state-for-desktop: orphan}

- name: having been restored by Velero protects nothing
  missing: [DataUpload.velero.io b1]
  add:
    - {Claim: restored, labels: {velero.io/restore-name: r1, velero.io/backup-name: b1}}
    - {Claim: mover, owner: DataUpload.velero.io b1}
  claims: {restored: orphan, mover: held}

- name: the first state that fits wins
  steps:
    - add:
        - {Claim: data-db-5, deleted: T-1m, labels: &keep {stranded/keep: "true"}}
        - {Claim: data-db-4, labels: *keep}
        - {Claim: data-db-3, labels: *keep}
        - {Claim: data-db-2, labels: *keep}
        - {Pod: reader, mounts: [data-db-5, data-db-4]}
        - {Job: copy, mounts: [data-db-5, data-db-4, data-db-3]}
        - {StatefulSet: db}
        - {PVCViewer.kubeflow.org: odd, spec.pvc: [a]}
      bound: [data-db-1, stray]
      claims:
        data-db-5: terminating
        data-db-4: in-use
        data-db-3: held
        data-db-2: protected
        data-db-1: unknown
        stray: unknown
    - {at: 1m, remove: [PVCViewer.kubeflow.org odd], claims: {data-db-1: leftover, stray: orphan}}
