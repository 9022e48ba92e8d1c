# Workspaces that should run and cannot. No scenario here has an Event.

- name: a Notebook over its quota, and its claim's story after it is deleted
  steps:
    - add:
        - &quota {Quota: q, hard: {cpu: "8"}}
        - &lab {Notebook: lab, requests: {cpu: "12"}, mounts: ["home:/home/jovyan", corpus],
                annotations: {notebooks.kubeflow.org/creator: ada@example.com}}
        - &set {StatefulSet: lab, owner: Notebook lab, templates: [], requests: {cpu: "12"}, mounts: [home, corpus]}
      bound: [home, corpus]
      claims: {home: held/workspace, corpus: held/other}
      findings: []
    - at: 1h
      findings:
        - {rule: blocked-workspace, kind: Notebook, name: lab, severity: warning, cause: quota-exceeded, since: T,
           details: {group: kubeflow.org, claims: [corpus, home], exceeded: &numbers [{quota: q, resource: cpu, requested: "12", used: "0", hard: "8"}]}}
      summary: {blockedWorkspaces: 1, stuckSets: 0}
    - at: 2h
      remove: [Notebook lab, StatefulSet lab]
      claims:
        home: {state: orphan, class: workspace, formerOwner: {kind: Notebook, name: lab}, contact: ada@example.com,
               seenMounted: false, blockedBy: ~quota-exceeded & 12 & 8}
      findings: []
      summary: {blockedWorkspaces: 0}

- name: a Notebook that is deleted before it is reported still leaves its story
  missing: [Claim corpus]
  steps:
    - {add: [*quota, *lab, *set], bound: [home], claims: {home: held}}
    - {at: 2m, remove: [Notebook lab, StatefulSet lab], claims: {home: {blockedBy: ~quota-exceeded}}}

- name: a block that was lifted is no part of the story
  missing: [Claim corpus]
  steps:
    - {add: [*quota, *lab, *set], bound: [home], claims: {home: held}}
    - {at: 1h, remove: [Quota q], add: [{Pod: lab-0, owner: StatefulSet lab, mounts: [home]}], findings: []}
    - at: 2h
      remove: [Notebook lab, StatefulSet lab, Pod lab-0]
      claims: {home: {state: orphan, seenMounted: true, blockedBy: null}}

- name: both kinds of Workspace are blocked with no workload, until they are stopped
  missing: [Claim corpus]
  steps:
    - add:
        - *quota
        - &kind {WorkspaceKind.kubeflow.org: /jupyterlab, spec.podTemplate.options.podConfig.values:
            [{id: small, spec: {resources: {requests: {cpu: "1"}}}}, {id: big, spec: {resources: {requests: {cpu: "12"}}}}]}
        - &a {Workspace.kubeflow.org: a, spec.kind: jupyterlab, spec.podTemplate.options.podConfig: big, spec.podTemplate.volumes.home: home}
        - &b {JupyterWorkspace: b, spec.resources.requests.cpu: "12", spec.storage.size: 1Gi}
        - {Workspace.kubeflow.org: fits, spec.kind: jupyterlab, spec.podTemplate.options.podConfig: small}
        - {JupyterWorkspace: fits, spec.resources.requests.cpu: "8"}
        - {Notebook: fits, requests: {cpu: "8"}}
      bound: [home, workspace-b-pvc]
      claims: {home: held, workspace-b-pvc: held}
    - at: 1h
      findings:
        - {rule: blocked-workspace, kind: Workspace, name: a, details: {group: kubeflow.org, claims: [home], exceeded: *numbers}}
        - {rule: blocked-workspace, kind: Workspace, name: b, details: {group: workspace.jupyter.org, claims: [workspace-b-pvc], exceeded: *numbers}}
    - at: 2h
      add:
        - {<<: *a, spec.paused: true}
        - {<<: *b, spec.desiredStatus: Stopped}
        - {<<: *lab, annotations: {kubeflow-resource-stopped: ""}}
    - {at: 3h, findings: []}

- name: an unschedulable pod is one finding, on its workspace
  missing: [Claim corpus, Claim home]
  add:
    - *kind
    - *a
    - {StatefulSet: ws-a-x7, owner: Workspace.kubeflow.org a, templates: []}
    - {Pod: ws-a-x7-0, owner: StatefulSet ws-a-x7, since: T-1h, unschedulable: "2 node(s) had untolerated taint."}
    - *b
    - {Deployment: workspace-b, owner: JupyterWorkspace b, mounts: []}
    - {ReplicaSet: workspace-b-5d, owner: Deployment workspace-b, mounts: []}
    - {Pod: workspace-b-5d-x, owner: ReplicaSet workspace-b-5d, since: T-1h, state: gated}
    - *lab
    - *set
    - {Pod: lab-0, owner: StatefulSet lab, since: T-2h, requests: {cpu: "12"}, unschedulable: 2 Insufficient cpu.}
  findings:
    - {rule: blocked-workspace, name: a, cause: scheduling-constraints}
    - {rule: blocked-workspace, name: b, cause: scheduling-gated}
    - {rule: blocked-workspace, name: lab, cause: insufficient-resources, since: T-2h, details: {requests: {cpu: "12"}}}
  summary: {blockedWorkspaces: 3, stuckSets: 0}

- name: a running workspace is not blocked by the quota that it fills
  missing: [Claim corpus, Claim home]
  steps:
    - add: [*lab, *set, {Pod: lab-0, owner: StatefulSet lab}, {Quota: q, hard: {cpu: "12"}, used: {cpu: "12"}}]
    - {at: 1h, findings: []}

- name: the claim that jupyter-k8s would make has no room, for an orphan has it
  steps:
    - add: [{JupyterWorkspace: b, spec.storage: {}}, {Quota: q, hard: {requests.storage: 15Gi}, used: {requests.storage: 10Gi}}]
      bound: [old]
      claims: {old: orphan}
    - {at: 1h, findings: [{details: {claims: [], orphansToFree: [old], exceeded: [{requested: 10Gi}]}}]}
