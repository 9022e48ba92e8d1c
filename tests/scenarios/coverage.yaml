# What cannot be read or understood is unknown, never empty.

- name: a dump with no pod proves nothing
  remove: [Pod kube-system/dns]
  add: [{Job: copy, mounts: [a]}, {Claim: b, labels: {stranded/keep: "true"}}, {StatefulSet: db, replicas: 2}]
  status: 3
  bound: [a, c, data-db-2]
  claims: {a: held, b: protected, c: {state: unknown, reason: ~pod, dueAt: null}, data-db-2: unknown}
  snapshot: {complete: false, errors: ~pod}
  summary: {strandedVolumes: 0}
  findings: []

- name: other kinds missing from a dump count as empty, and are named
  bound: [a]
  claims: {a: orphan}
  snapshot: {complete: true, source: dump, takenAt: T, errors: [], notes: ~cronjob}

- name: an odd holder makes only the unheld claims of its namespace unknown
  add:
    - {Notebook.kubeflow.org: odd, spec.template.spec.volumes: home}
    - {Notebook.kubeflow.org: lab, mounts: [a]}
  bound: [a, b, other/b]
  claims: {a: held, b: {state: unknown, reason: ~Notebook.*odd}, other/b: orphan}
  snapshot: {complete: true, notes: ~odd}

- name: the ways in which a holder can be odd
  add:
    - {PVCViewer.kubeflow.org: number/x, spec.pvc: 7}
    - {PVCViewer.kubeflow.org: spec/x, spec: text}
    - {Workspace.kubeflow.org: mapping/x, spec.podTemplate.volumes.data: {pvcName: a}}
    - {Workspace.kubeflow.org: element/x, spec.podTemplate.volumes.data: [a]}
    - {TrainJob.trainer.kubeflow.org: reference/x, spec.runtimeRef.name: [torch]}
    - {Deployment: builtin/x, spec.template.spec.volumes: [{persistentVolumeClaim: a}]}
    - {Pod: pod/x, spec.volumes: {a: b}}
    - {StatefulSet: templates/x, spec.volumeClaimTemplates: data}
  bound: [number/a, spec/a, mapping/a, element/a, reference/a, builtin/a, pod/a, templates/a, a]
  claims:
    {number/a: unknown, spec/a: unknown, mapping/a: unknown, element/a: unknown, reference/a: unknown,
     builtin/a: unknown, pod/a: unknown, templates/a: unknown, a: orphan}
  snapshot: {complete: true}

- name: an odd cluster runtime matters only where it is used
  add:
    - {ClusterTrainingRuntime.trainer.kubeflow.org: /torch, spec.template.spec.replicatedJobs: node}
    - {TrainJob.trainer.kubeflow.org: tune, spec.runtimeRef.name: torch}
  bound: [a, other/a]
  claims: {a: unknown, other/a: orphan}

- name: a missing or null field is not odd, nor is one that names no claim
  add:
    - {Notebook.kubeflow.org: bare}
    - {Notebook.kubeflow.org: nulls, spec.template.spec.volumes: null}
    - {PVCViewer.kubeflow.org: viewer, spec: {pvc: a, rwoScheduling: [maybe]}}
    - {Widget.example.com: w, spec: 7}
  bound: [a, b]
  claims: {a: held, b: orphan}

- name: a NUL in an annotation stops nothing
  add: [{Notebook.kubeflow.org: lab, annotations: {notebooks.kubeflow.org/creator: "user\0one"}, mounts: [a]}]
  bound: [a, b]
  claims: {a: held, b: orphan}

- name: sizes and totals saturate
  add: [{Claim: a, size: "1e30"}, {Claim: b, size: 7Ei}, {Claim: c, size: 7Ei}]
  claims: {a: {bytes: 9223372036854775807}, b: {bytes: 8070450532247928832}}
  summary: {strandedVolumes: 3, strandedBytes: 9223372036854775807}

- name: -n narrows the scan
  add: [{Claim: a/x}, {Claim: b/x}, {Claim: c/x}]
  flags: [-n, a, -n, b]
  claims: {a/x: orphan, b/x: orphan}
  summary: {volumes: 2}

- name: namespace globs narrow the scan
  config: {namespaces: {include: ["team-*"], exclude: ["*-prod"]}}
  add: [{Claim: team-a/x}, {Claim: team-a-prod/x}, {Claim: shop/x}]
  claims: {team-a/x: orphan}
  summary: {volumes: 1}
