# What the database remembers after the cluster has forgotten it.

- name: a Notebook that never started is deleted
  steps:
    - add:
        - {Namespace: ml, annotations: {owner: lead@example.com}}
        - Notebook.kubeflow.org: lab
          annotations: {notebooks.kubeflow.org/creator: user1@example.com}
          mounts: ["home:/home/jovyan", corpus]
        - {StatefulSet: lab, owner: Notebook.kubeflow.org lab, templates: [], mounts: [home, corpus]}
      bound: [home, corpus]
      claims: {home: {state: held, formerOwner: null}, corpus: held}
    - at: 1h
      remove: [Notebook.kubeflow.org lab, StatefulSet lab]
      claims:
        home: &forsaken
          state: orphan
          class: workspace
          reason: ~Notebook lab.*never seen mounted
          formerOwner: {kind: Notebook, name: lab}
          contact: user1@example.com
          seenMounted: false
          neverBound: false
          onlyByName: null
        corpus: {state: orphan, class: other, formerOwner: {kind: Notebook, name: lab}, dueAt: null}
      volumeFindings:
        - {rule: orphan-volume, name: corpus}
        - {rule: orphan-volume, severity: warning, kind: PersistentVolumeClaim, name: home, message: ~Notebook lab}
    - {at: 2h, claims: {home: *forsaken}}

- name: both kinds of Workspace leave their creator behind
  steps:
    - add:
        - Workspace.kubeflow.org: a
          annotations: {notebooks.kubeflow.org/created-by: user1@example.com}
          spec.podTemplate.volumes.home: home
        - Workspace.workspace.jupyter.org: b
          annotations: {workspace.jupyter.org/created-by: user2@example.com}
          spec.storage: {size: 1Gi}
      bound: [home, workspace-b-pvc]
      claims: {home: held, workspace-b-pvc: held}
    - at: 1h
      remove: [Workspace.kubeflow.org a, Workspace.workspace.jupyter.org b]
      claims:
        home: {state: orphan, class: workspace, contact: user1@example.com}
        workspace-b-pvc: {state: orphan, class: workspace, contact: user2@example.com}

- name: the contact is the former owner's creator, else the claim's, else the namespace's owner
  steps:
    - add:
        - {Namespace: ml, annotations: {owner: lead@example.com}}
        - {Claim: a, annotations: &creator {notebooks.kubeflow.org/created-by: user2@example.com}}
        - {Claim: b, annotations: *creator}
        - Notebook.kubeflow.org: signed
          annotations: {notebooks.kubeflow.org/creator: user1@example.com}
          mounts: [a]
        - {Notebook.kubeflow.org: unsigned, mounts: [b]}
    - at: 1h
      remove: [Notebook.kubeflow.org signed, Notebook.kubeflow.org unsigned]
      bound: [c, other/d]
      claims:
        a: {contact: user1@example.com}
        b: {contact: user2@example.com}
        c: {contact: lead@example.com, formerOwner: null}
        other/d: {contact: null}

- name: the former owner is the latest one
  steps:
    - {add: [{Notebook.kubeflow.org: first, mounts: ["home:/home/jovyan"]}], bound: [home], claims: {home: held}}
    - {at: 1h, remove: [Notebook.kubeflow.org first], add: [{Notebook.kubeflow.org: second, mounts: ["home:/home/jovyan"]}]}
    - at: 2h
      remove: [Notebook.kubeflow.org second]
      claims: {home: {state: orphan, class: workspace, formerOwner: {name: second}}}

- name: a new claim of an old name inherits nothing
  steps:
    - add: [{Notebook.kubeflow.org: lab, mounts: ["home:/home/jovyan"]}, {Pod: lab-0, mounts: [home]}]
      bound: [home]
      claims: {home: in-use/workspace}
    - {at: 1h, remove: [Notebook.kubeflow.org lab, Pod lab-0]}
    - {at: 2h, claims: {home: {seenMounted: true, idleSeconds: 1h}}}
    - at: 3h
      add: [{Claim: home, uid: second, created: T+2h30m}]
      claims: {home: {state: orphan, class: other, formerOwner: null, seenMounted: false, idleSeconds: 0}}

- name: an uninstalled set is remembered, and adopts its claim again
  steps:
    - add: [{StatefulSet: db, ready: [0]}]
      bound: [data-db-1]
      claims: {data-db-1: leftover}
    - at: 1h
      remove: [StatefulSet db, Pod db-0]
      claims:
        data-db-0:
          {state: orphan, class: statefulset, formerOwner: {kind: StatefulSet, name: db},
           seenMounted: true, onlyByName: null, dueAt: null}
        data-db-1: orphan/statefulset
    - {at: 2h, add: [{StatefulSet: db, uid: second}], claims: {data-db-0: held}}

- name: only a scheduled pod counts as a mount
  steps:
    - add: [{Pod: p, mounts: [a], state: pulling}, {Pod: q, mounts: [b], unschedulable: 1 Insufficient cpu.}]
      bound: [a, b]
      claims: {a: {seenMounted: true}, b: {seenMounted: false}}
    - {at: 1h, remove: [Pod p, Pod q], claims: {a: {seenMounted: true}, b: {seenMounted: false}}}

- name: never bound means that no volume can hold its data
  add:
    - {Claim: empty, pending: true}
    - {Claim: named, pending: true, spec.volumeName: disk-1}
    - {Claim: completed, pending: true, annotations: {pv.kubernetes.io/bind-completed: "yes"}}
    - {Claim: cloned, pending: true, spec.dataSource: {kind: VolumeSnapshot, name: s}}
    - {Claim: populated, pending: true, spec.dataSourceRef: {kind: Image, name: s}}
    - {Claim: reserved, pending: true}
    - {Claim: lost, pending: true, status.phase: Lost}
    - {Volume: disk-2, status.phase: Available, spec.claimRef: {namespace: ml, name: reserved}}
    - {Volume: disk-3, status.phase: Available, spec.claimRef: {namespace: other, name: empty}}
  bound: [bound]
  claims:
    empty: {neverBound: true}
    named: &may-hold-data {neverBound: false}
    completed: *may-hold-data
    cloned: *may-hold-data
    populated: *may-hold-data
    reserved: *may-hold-data
    lost: *may-hold-data
    bound: *may-hold-data

- name: another tool's mark means only by name
  config: &all-classes {volumes: {delete: [workspace, statefulset, other]}}
  add:
    - {Claim: helm, annotations: {helm.sh/resource-policy: keep}}
    - {Claim: delete, annotations: {argocd.argoproj.io/sync-options: Delete=false}}
    - {Claim: prune, annotations: {argocd.argoproj.io/sync-options: "Validate=false,Prune=false"}}
    - {Claim: plain, annotations: {argocd.argoproj.io/sync-options: Validate=false, meta.helm.sh/release-name: db}}
  claims:
    helm: {state: orphan, onlyByName: ~helm, dueAt: null}
    delete: {state: orphan, onlyByName: ~argo, dueAt: null}
    prune: {state: orphan, onlyByName: ~argo, dueAt: null}
    plain: {state: orphan, onlyByName: null, dueAt: T+14d}

- name: a claim that only a pipeline's pod ever named goes only by name
  config: *all-classes
  steps:
    - add:
        - {Pod: weekly, mounts: [a]}
        - {Pod: web-1, mounts: [b]}
        - {Deployment: web, mounts: [b]}
        - {Pod: leaving, mounts: [c], deleted: T-5s}
      bound: [a, b, c]
      claims: {a: in-use, b: in-use, c: in-use}
    - at: 1h
      remove: [Pod weekly, Pod web-1, Deployment web, Pod leaving]
      claims:
        a: &by-name {state: orphan, onlyByName: ~pod, dueAt: null, seenMounted: true}
        b: {state: orphan, onlyByName: null, dueAt: T+14d1h}
        c: {state: orphan, onlyByName: null}
    - {at: 2h, claims: {a: *by-name}}

- name: pruning keeps what a living claim's verdict rests on
  config: {history: {keep: 2d}}
  steps:
    - add:
        - {Pod: weekly, mounts: [a]}
        - Notebook.kubeflow.org: lab
          annotations: {notebooks.kubeflow.org/creator: user1@example.com}
          mounts: ["home:/home/jovyan"]
      bound: [a, home]
      claims: {a: in-use, home: held}
    - {at: 1d, remove: [Pod weekly, Notebook.kubeflow.org lab]}
    - at: 2d
    - at: 3d
    - at: 4d
    - at: 5d
    - at: 6d
      claims:
        a: {onlyByName: ~pod, seenMounted: true}
        home: {class: workspace, formerOwner: {name: lab}, contact: user1@example.com, idleSeconds: 5d}

- name: a holder in a namespace that one scan skipped was not deleted
  steps:
    - {add: [{Notebook.kubeflow.org: lab, mounts: [home]}], bound: [home], claims: {home: held}}
    - {at: 1h, flags: [-n, other], bound: [other/x], claims: {other/x: orphan}}
    - {at: 2h, claims: {home: {state: held, formerOwner: null}}}

- name: the last Notebook to use a home is its former owner, but not the one to ask
  steps:
    - add: [{Notebook.kubeflow.org: first, mounts: ["a:/home/jovyan"], annotations: {notebooks.kubeflow.org/creator: user1}}]
      bound: [a]
      claims: {a: held}
    - at: 1h
      remove: [Notebook.kubeflow.org first]
      add: [{Notebook.kubeflow.org: second, mounts: ["a:/data"], annotations: {notebooks.kubeflow.org/creator: user2}}]
    - {at: 2h, remove: [Notebook.kubeflow.org second], claims: {a: {class: workspace, contact: user1, reason: ~second}}}

- name: the contact is the one on the PVC, and then whoever's home it is
  steps:
    - add:
        - {Notebook: own, mounts: ["home:/home/jovyan", "named"], annotations: {notebooks.kubeflow.org/creator: ada}}
        - {Claim: named, annotations: {stranded/contact: cy}}
      bound: [home]
    - at: 1h
      remove: [Notebook own]
      add: [{Notebook: visit, mounts: ["home:/home/jovyan"], annotations: {notebooks.kubeflow.org/creator: bob}}]
    - at: 2h
      remove: [Notebook visit]
      claims: {home: {contact: ada}, named: {contact: cy}}
