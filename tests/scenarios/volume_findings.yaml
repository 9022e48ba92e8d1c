# idle-volume, released-volume and stuck-terminating. Findings are listed by rule, then name.

- name: held and protected claims that nobody uses for the grace period
  config: {volumes: {pricePerGiBMonth: {default: 0.1}}}
  steps:
    - add:
        - {Notebook.kubeflow.org: lab, annotations: {kubeflow-resource-stopped: T}, mounts: [home]}
        - {Claim: home}
        - {Claim: hub, labels: {component: singleuser-storage, hub.jupyter.org/username: user7}}
        - {Claim: busy}
        - {Claim: stray}
        - {Pod: p, mounts: [busy]}
      findings: []
    - {at: 13d23h, findings: []}
    - at: 14d
      claims: {hub: {state: protected, dueAt: null}}
      findings:
        - {rule: idle-volume, severity: info, name: home, since: T, message: ~Notebook lab & 10.*Gi}
        - {rule: idle-volume, severity: info, name: hub, message: ~user7}

- name: a pod resets the wait for idle-volume
  steps:
    - {add: [{CronJob: export, mounts: [a]}], bound: [a], claims: {a: held}}
    - {at: 10d, add: [{Pod: export-1, mounts: [a]}]}
    - {at: 11d, remove: [Pod export-1]}
    - {at: 20d, findings: []}
    - {at: 25d, findings: [{rule: idle-volume, name: a, message: ~CronJob export}]}

- name: the Unused condition dates idleness on the first scan
  add:
    - {Deployment: web, mounts: [a, b]}
    - {Claim: a, status.conditions: [{type: Unused, status: "True", lastTransitionTime: T-20d}]}
    - {Claim: b, status.conditions: [{type: Unused, status: "True", lastTransitionTime: T-2d}]}
  findings: [{rule: idle-volume, name: a, since: T-20d}]

- name: Released and Failed volumes
  add:
    - Volume: released
      size: 50Gi
      status.phase: Released
      spec.persistentVolumeReclaimPolicy: Retain
      spec.claimRef: {namespace: ml, name: old-home, uid: gone}
    - {Volume: failed, status.phase: Failed}
    - {Volume: available, status.phase: Available}
    - {Claim: bound}
  findings:
    - {rule: released-volume, name: failed}
    - {rule: released-volume, severity: warning, kind: PersistentVolume, namespace: null, name: released,
       message: ~old-home & 50.*Gi}

- name: the finalizer of an operator that is gone
  add: [{Claim: a, deleted: T-2d, finalizers: [example.com/backup]}]
  claims: {a: {state: terminating, dueAt: null}}
  findings:
    - {rule: stuck-terminating, severity: warning, kind: PersistentVolumeClaim, name: a, since: T-2d,
       message: ~example.com/backup}

- name: a scheduled pod blocks a deleted claim, finished or not
  add:
    - {Claim: a, deleted: T-1h, finalizers: &protection [kubernetes.io/pvc-protection]}
    - {Claim: b, deleted: T-1h, finalizers: *protection}
    - {Pod: reader, mounts: [a]}
    - {Pod: done, mounts: [b], state: succeeded}
  findings:
    - {rule: stuck-terminating, name: a, message: ~reader}
    - {rule: stuck-terminating, name: b, message: ~done}

- name: an unscheduled pod is not blamed
  add:
    - {Claim: a, deleted: T-1h, finalizers: [example.com/backup]}
    - {Pod: bystander, mounts: [a], unschedulable: persistentvolumeclaim "a" is being deleted}
  findings: [{rule: stuck-pods}, {rule: stuck-terminating, message: "~^(?!.*bystander).*example.com/backup"}]

- name: a deletion has stuckAfter to finish
  config: {scaleOuts: {stuckAfter: 1h}}
  steps:
    - {add: [{Claim: a, deleted: T, finalizers: *protection}]}
    - {at: 59m59s, findings: []}
    - {at: 1h, findings: [{rule: stuck-terminating}]}

- name: --fail-on compares severities
  steps:
    - {flags: [--fail-on, info], findings: []}
    - {at: 1m, flags: [--fail-on, critical], bound: [a], claims: {a: orphan}}
    - {at: 2m, flags: [--fail-on, warning], status: 4}
    - {at: 3m, flags: [--fail-on, info], status: 4}
    - at: 4m
      remove: [Pod kube-system/dns]
      add: [{Volume: v, status.phase: Released}]
      flags: [--fail-on, info]
      status: 3
      findings: [{rule: released-volume}]
