# The catalogue's notebook platforms.

- name: a Notebook holds its claims, running or stopped
  add:
    - {Notebook.kubeflow.org: lab, mounts: ["home:/home/jovyan", "corpus:/home/jovyan/corpus"]}
    - Notebook.kubeflow.org: thesis
      annotations: {kubeflow-resource-stopped: T-9d}
      mounts: ["drafts:/home/jovyan"]
  bound: [home, corpus, drafts, lab, other/home]
  claims:
    home: {state: held, class: workspace, reason: ~Notebook lab}
    corpus: held/other
    drafts: {state: held, class: workspace, reason: ~Notebook thesis & stopped}
    lab: orphan
    other/home: orphan/other
  findings: []

- name: a kind of the same name in another group is searched, and makes no workspace
  add: [{Notebook.example.com: lab, mounts: ["home:/home/jovyan"]}]
  bound: [home]
  claims: {home: {state: held, class: other, reason: ~found by search}}

- name: PVCViewer
  add: [{PVCViewer.kubeflow.org: browse, spec.pvc: a, spec.podSpec.mounts: [b]}]
  bound: [a, b, browse]
  claims: {a: {state: held, reason: ~PVCViewer browse}, b: held, browse: orphan}

- name: a Tensorboard reads a claim, a bucket or else tb-volume
  add:
    - {Tensorboard.tensorboard.kubeflow.org: a, spec.logspath: "pvc://runs/2026/exp"}
    - {Tensorboard.tensorboard.kubeflow.org: b, spec.logspath: "pvc://logs"}
    - {Tensorboard.tensorboard.kubeflow.org: c, spec.logspath: "gs://bucket/x"}
    - {Tensorboard.tensorboard.kubeflow.org: d, spec.logspath: "s3://bucket/x"}
    - {Tensorboard.tensorboard.kubeflow.org: e, spec.logspath: /cns/x}
    - {Tensorboard.tensorboard.kubeflow.org: other/f, spec.logspath: /logs}
  bound: [runs, logs, exp, bucket, tb-volume, other/tb-volume, other/logs]
  claims:
    runs: held
    logs: held
    exp: orphan
    bucket: orphan
    tb-volume: orphan
    other/tb-volume: held
    other/logs: orphan

- name: a name hints at a workspace only in a Profile's namespace
  add:
    - {Profile.kubeflow.org: /by-profile}
    - {Namespace: by-label, labels: {app.kubernetes.io/part-of: kubeflow-profile}}
    - {Namespace: unrelated, labels: {app.kubernetes.io/part-of: shop}}
  bound: [by-profile/lab-workspace, by-label/lab-workspace, by-label/workspace-lab, by-label/lab-workspace-copy,
          by-label/lab-datavol-1, by-label/lab-volume, unrelated/lab-workspace]
  claims:
    by-profile/lab-workspace: orphan/workspace
    by-label/lab-workspace: orphan/workspace
    by-label/workspace-lab: orphan/workspace
    by-label/lab-workspace-copy: orphan/other
    by-label/lab-datavol-1: orphan/other
    by-label/lab-volume: orphan/other
    unrelated/lab-workspace: orphan/other

- name: a claim template outweighs the name's hint
  add: [{Profile.kubeflow.org: /ml}, {StatefulSet: ci, templates: [workspace]}]
  bound: [workspace-ci-0, workspace-ci-1, workspace-ci]
  claims: {workspace-ci-0: held/statefulset, workspace-ci-1: leftover/statefulset, workspace-ci: orphan/workspace}

- name: a Kubeflow Workspace holds its own claims and its kind's
  add:
    - Workspace.kubeflow.org: study
      spec.paused: true
      spec.kind: lab
      spec.podTemplate.volumes: {home: home, data: [{pvcName: a}, {pvcName: b}]}
    - WorkspaceKind.kubeflow.org: /lab
      spec.podTemplate.extraVolumes[].persistentVolumeClaim.claimName: shared
    - WorkspaceKind.kubeflow.org: /unused
      spec.podTemplate.extraVolumes[].persistentVolumeClaim.claimName: spare
  bound: [home, a, b, shared, spare, other/shared]
  claims:
    home: {state: held, class: workspace, reason: ~Workspace study & stopped|paused}
    a: held/other
    b: held
    shared: held/other
    spare: orphan
    other/shared: orphan

- name: a jupyter-k8s Workspace holds a claim that it never spells out
  add:
    - Workspace.workspace.jupyter.org: sketch
      spec.desiredStatus: Stopped
      spec.storage: {size: 5Gi}
      spec.volumes[].persistentVolumeClaimName: extra
    - {Workspace.workspace.jupyter.org: defaults, spec.storage: {}}
    - {Workspace.workspace.jupyter.org: diskless, spec.image: "example.invalid/lab:1"}
  bound: [workspace-sketch-pvc, jupyter-sketch-pvc, extra, workspace-defaults-pvc, workspace-diskless-pvc,
          jupyter-diskless-pvc]
  claims:
    workspace-sketch-pvc: {state: held, class: workspace, reason: ~Workspace sketch & stopped}
    jupyter-sketch-pvc: held/workspace
    extra: held/other
    workspace-defaults-pvc: held
    workspace-diskless-pvc: orphan
    jupyter-diskless-pvc: orphan

- name: the two kinds called Workspace are told apart
  add:
    - {Workspace.kubeflow.org: a, spec.storage: {size: 5Gi}}
    - {Workspace.workspace.jupyter.org: b, spec.podTemplate.volumes.home: y}
  bound: [workspace-a-pvc, y]
  claims: {workspace-a-pvc: orphan, y: orphan}

- name: jupyter-k8s labels mark a workspace
  add:
    - Claim: a
      labels: {app: jupyter, workspace.jupyter.org/workspace-name: gone}
      annotations: {workspace.jupyter.org/created-by: user1@example.com}
    - {Claim: b, labels: {app: jupyter}}
  claims: {a: {state: orphan, class: workspace, contact: user1@example.com}, b: orphan/other}

- name: a WorkspaceTemplate holds at home, and where a Workspace uses it
  add:
    - WorkspaceTemplate.workspace.jupyter.org: local
      spec.defaultVolumes[].persistentVolumeClaimName: a
    - WorkspaceTemplate.workspace.jupyter.org: jupyter-k8s-shared/common
      spec.defaultVolumes[].persistentVolumeClaimName: b
    - WorkspaceTemplate.workspace.jupyter.org: library/gpu
      spec.defaultVolumes[].persistentVolumeClaimName: c
    - {Workspace.workspace.jupyter.org: fallback/w, spec.templateRef: {name: common}}
    - {Workspace.workspace.jupyter.org: explicit/w, spec.templateRef: {name: gpu, namespace: library}}
    - {Workspace.workspace.jupyter.org: astray/w, spec.templateRef: {name: gpu}}
  bound: [a, b, fallback/b, explicit/c, explicit/b, astray/c]
  claims: {a: held, b: orphan, fallback/b: held, explicit/c: held, explicit/b: orphan, astray/c: orphan}
