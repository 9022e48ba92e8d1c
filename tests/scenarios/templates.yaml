# jupyter-k8s Workspaces against their templates. Those named ok-… must get no finding.

- name: images
  add:
    - {Template: list, spec.allowedImages: ["lab:1", "lab:2"], spec.defaultImage: "lab:1"}
    - {Template: single, spec.defaultImage: "lab:1"}
    - {Template: any, spec.defaultImage: "lab:1", spec.allowCustomImages: true}
    - {JupyterWorkspace: a, spec.templateRef.name: list, spec.image: "lab:22"}
    - {JupyterWorkspace: b, spec.templateRef.name: single, spec.image: "lab:2"}
    - {JupyterWorkspace: ok-listed, spec.templateRef.name: list, spec.image: "lab:2"}
    - {JupyterWorkspace: ok-empty, spec.templateRef.name: list, spec.image: ""}
    - {JupyterWorkspace: ok-default, spec.templateRef.name: single, spec.image: "lab:1"}
    - {JupyterWorkspace: ok-custom, spec.templateRef.name: any, spec.image: mine}
  findings:
    - {rule: template-violation, kind: Workspace, name: a,
       details: {template: ml/list, violations: [{field: spec.image, value: "lab:22", bound: "~lab:1, lab:2"}]}}
    - {name: b, details: {violations: [{value: "lab:2", bound: "~lab:1"}]}}

- name: resources and storage, with every violation in one finding
  add:
    - Template: t
      labels: &default {workspace.jupyter.org/default-template: "true"}
      spec.resourceBounds.resources: {cpu: {min: 500m, max: "2"}, nvidia.com/gpu: {min: "0", max: "1"}}
      spec.primaryStorage: {minSize: 1Gi, maxSize: 20Gi}
      spec.allowSecondaryStorages: false
    - {JupyterWorkspace: a, spec.resources: {requests: {cpu: 499m}, limits: {cpu: 2001m, nvidia.com/gpu: 2}}, spec.storage.size: 21Gi}
    - {JupyterWorkspace: b, spec.resources: {requests: {memory: 2Gi}, limits: {memory: 2G}}, spec.storage.size: 1G}
    - {JupyterWorkspace: c, spec.volumes: [{name: v, persistentVolumeClaimName: corpus}], spec.desiredStatus: Stopped}
    - {JupyterWorkspace: ok-edges, spec.resources: {requests: {cpu: "0.5"}, limits: {cpu: 2000m}}, spec.storage.size: 20480Mi}
    - {JupyterWorkspace: ok-unlisted, spec.resources.requests.memory: 1Ti, spec.storage.size: "0", spec.volumes: []}
  findings:
    - name: a
      details:
        violations:
          - {field: spec.resources.requests.cpu, value: 499m, bound: at least 500m}
          - {field: spec.resources.limits.cpu, value: 2001m, bound: at most 2}
          - {field: spec.resources.limits.nvidia.com/gpu, value: "2", bound: at most 1}
          - {field: spec.storage.size, value: 21Gi, bound: at most 20Gi}
    - {name: b, details: {violations: [{value: 2G, bound: at least 2Gi}, {value: 1G, bound: at least 1Gi}]}}
    - {name: c, details: {violations: [{field: spec.volumes}]}}

- name: another Workspace's claim
  add:
    - {Template: t, labels: *default}
    - {JupyterWorkspace: ok-owner, spec.storage.size: 1Gi, spec.volumes: [{persistentVolumeClaimName: corpus}]}
    - {Claim: workspace-ok-owner-pvc, owner: JupyterWorkspace ok-owner}
    - {JupyterWorkspace: a, spec.volumes: [{persistentVolumeClaimName: workspace-ok-owner-pvc}]}
  findings: [{name: a, details: {violations: [{value: workspace-ok-owner-pvc}]}}]

- name: init containers, whose environment is never shown
  add:
    - {Template: t, labels: *default, spec.defaultInitContainers: [&one {name: one, env: [{name: KEY, value: hunter2}]}, &two {name: two}]}
    - {Template: any, spec.allowCustomInitContainers: true}
    - {JupyterWorkspace: a, spec.initContainers: [*two, *one]}
    - {JupyterWorkspace: b, spec.initContainers: [{name: one, env: [{name: KEY, value: hunter22}]}, *two]}
    - {JupyterWorkspace: ok-same, spec.initContainers: [*one, *two]}
    - {JupyterWorkspace: ok-none, spec.initContainers: []}
    - {JupyterWorkspace: ok-custom, spec.templateRef.name: any, spec.initContainers: [*two]}
  findings: [{name: a, details: {violations: [{field: spec.initContainers}]}}, {name: b}]
  secret: hunter2

- name: required labels and variables, whose values are never shown
  add:
    - Template: t
      labels: *default
      spec.labelRequirements: [{key: team, required: true, regex: 'ml-\d+'}, {key: tier, regex: "^(?:gold|tin)$"}]
      spec.envRequirements: [{name: TOKEN, required: true, regex: ^tok-}]
    - {JupyterWorkspace: a}
    - {JupyterWorkspace: b, labels: {team: ml-x, tier: golden}, spec.env: [{name: TOKEN, value: hunter2}]}
    - {JupyterWorkspace: ok-unanchored, labels: {team: the-ml-7-team}, spec.env: [{name: TOKEN, value: tok-hunter2}]}
  findings:
    - {name: a, details: {violations: [{field: ~team, value: missing}, {field: ~TOKEN, value: missing}]}}
    - {name: b, details: {violations: [{value: ml-x, bound: ~ml-}, {value: golden}, {field: ~TOKEN, bound: ~tok-}]}}
  secret: hunter2

- name: a pattern that would backtrack for ever does not hide other violations
  add:
    - {Template: t, labels: *default, spec.defaultImage: lab, spec.labelRequirements: [{key: team, regex: ^(a+)+$}]}
    - {JupyterWorkspace: a, spec.image: mine, labels: {team: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab}}
  findings: [{name: a, message: ~mine}]

- name: idle shutdown
  add:
    - {Template: t, labels: *default, spec.idleShutdownOverrides: {allow: true, minIdleTimeoutInMinutes: 10, maxIdleTimeoutInMinutes: 60}}
    - {Template: locked, spec.idleShutdownOverrides: {allow: false, minIdleTimeoutInMinutes: 10},
       spec.defaultIdleShutdown: &idle {enabled: true, idleTimeoutInMinutes: 30}}
    - {JupyterWorkspace: a, spec.idleShutdown: {enabled: true, idleTimeoutInMinutes: 9}}
    - {JupyterWorkspace: b, spec.idleShutdown: {enabled: true, idleTimeoutInMinutes: 61}}
    - {JupyterWorkspace: c, spec.templateRef.name: locked, spec.idleShutdown: {enabled: true, idleTimeoutInMinutes: 31}}
    - {JupyterWorkspace: d, spec.templateRef.name: locked, spec.idleShutdown: {<<: *idle, enabled: false}}
    - {JupyterWorkspace: e, spec.templateRef.name: locked, spec.idleShutdown: {<<: *idle, detection: {httpGet: {port: 1}}}}
    - {JupyterWorkspace: ok-off, spec.idleShutdown: {enabled: false, idleTimeoutInMinutes: 999}}
    - {JupyterWorkspace: ok-shorter, spec.templateRef.name: locked, spec.idleShutdown: {enabled: true, idleTimeoutInMinutes: 10}}
  findings:
    - {name: a, details: {violations: [{value: "9", bound: at least 10}]}}
    - {name: b, details: {violations: [{value: "61", bound: at most 60}]}}
    - {name: c, details: {violations: [{value: "31", bound: at most 30}]}}
    - {name: d, details: {violations: [{field: spec.idleShutdown}]}}
    - {name: e, details: {violations: [{field: spec.idleShutdown}]}}

- name: a named template is looked for in the own namespace, then the shared one, and no third
  add:
    - {Template: both, spec.defaultImage: lab}
    - {Template: jupyter-k8s-shared/both, spec.defaultImage: lab}
    - {Template: jupyter-k8s-shared/common, spec.defaultImage: lab}
    - {Template: third/far, spec.allowCustomImages: true}
    - {JupyterWorkspace: a, spec.image: mine, spec.templateRef: {name: both}}
    - {JupyterWorkspace: b, spec.image: mine, spec.templateRef: {name: both, namespace: jupyter-k8s-shared}}
    - {JupyterWorkspace: c, spec.image: mine, spec.templateRef: {name: common, namespace: ml}}
    - {JupyterWorkspace: d, spec.templateRef: {name: far, namespace: third}}
    - {JupyterWorkspace: e, spec.templateRef: {name: far}}
    - {JupyterWorkspace: ok-no-template, spec.image: mine}
  findings:
    - {name: a, details: {template: ml/both}}
    - {name: b, details: {template: jupyter-k8s-shared/both}}
    - {name: c, details: {template: jupyter-k8s-shared/common}}
    - {name: d, message: ~third, details: {template: absent}}
    - {name: e, message: ~no template far & ml & jupyter-k8s-shared}

- name: the default template
  add:
    - {Template: own, labels: *default, spec.defaultImage: lab}
    - {Template: jupyter-k8s-shared/common, labels: *default, spec.defaultImage: lab}
    - {Template: plain/not-default, labels: {workspace.jupyter.org/default-template: "false"}}
    - {Template: twice/one, labels: *default}
    - {Template: twice/two, labels: *default}
    - {JupyterWorkspace: a, spec.image: mine}
    - {JupyterWorkspace: plain/b, spec.image: mine}
    - {JupyterWorkspace: twice/c}
  findings:
    - {name: a, details: {template: ml/own}}
    - {name: b, details: {template: jupyter-k8s-shared/common}}
    - {name: c, message: ~2 default}

- name: a template is not missing because the list failed
  add: [{Template: t}, {JupyterWorkspace: ok, spec.templateRef.name: t}]
  failed: [Template]
  status: 3
  findings: []
