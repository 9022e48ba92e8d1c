# Deployments that scale out, and those that only roll out.

- name: it scales out into capacity that is not there
  steps:
    - add:
        - &web {Deployment: web, spec.replicas: 1, requests: {cpu: "2"}, annotations: &second {deployment.kubernetes.io/revision: "2"},
                status.conditions: [{type: Progressing, reason: NewReplicaSetAvailable}]}
        - &set {ReplicaSet: web-b, owner: Deployment web, spec.replicas: 1, annotations: *second}
        - &old {ReplicaSet: web-a, owner: Deployment web, spec.replicas: 0, annotations: {deployment.kubernetes.io/revision: "1"}}
        - &running {Pod: web-b-x, owner: ReplicaSet web-b}
      findings: []
    - at: 1h
      add:
        - &grown {<<: *web, spec.replicas: 3}
        - &grown-set {<<: *set, spec.replicas: 3}
        - &waiting {Pod: web-b-y, owner: ReplicaSet web-b, created: T+30m, unschedulable: "0/1 nodes are available: 1 Insufficient cpu."}
      findings:
        - {rule: stuck-scale-out, kind: Deployment, cause: insufficient-resources, since: T+30m, advice: ~scale deployment web --replicas=1$,
           details: {replicas: 3, revertTo: 1, seenSmaller: true, revertObstacle: absent}}
      summary: {stuckDeployments: 1, stuckSets: 0}

- name: it scales out into a quota
  add:
    - {<<: *grown, status.conditions: [{type: ReplicaFailure, status: "True", reason: FailedCreate, message: exceeded quota, lastTransitionTime: T-1h}]}
    - *grown-set
    - *running
    - {Quota: team, hard: {requests.cpu: "3"}, used: {requests.cpu: "2"}}
  findings:
    - {kind: Deployment, cause: quota-exceeded, since: T-1h,
       details: {revertTo: 1, exceeded: [{quota: team, requested: "2", used: "2", hard: "3"}]}}

- name: a surge pod that does not fit is a rollout
  add: [*web, *set, {<<: *old, spec.replicas: 1}, {Pod: web-a-x, owner: ReplicaSet web-a}, &stuck {<<: *waiting, created: T-1h}]
  findings: [{rule: stuck-pods}]

- name: so is one with a scale-out on top
  add: [*grown, *grown-set, {<<: *old, spec.replicas: 1}, {Pod: web-a-x, owner: ReplicaSet web-a}, *stuck]
  findings: [{rule: stuck-pods}]

- name: and one whose old pods are all gone
  add: [{<<: *grown, status.conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]}, *grown-set, *old, *running, *stuck]
  findings: [{rule: stuck-pods}]

- name: a pod that ran and was lost is no scale-out
  steps:
    - add: [{<<: *web, spec.replicas: 2}, {<<: *set, spec.replicas: 2}, *running, {Pod: web-b-y, owner: ReplicaSet web-b}]
    - {at: 1h, add: [*waiting], findings: [{rule: stuck-pods}]}

- name: a revert must cost no pod, and not go against an autoscaler
  steps:
    - add: [*grown, *grown-set, *running, *stuck, {Pod: web-b-z, owner: ReplicaSet web-b, state: starting}]
      findings: [{details: {revertTo: 2, revertObstacle: ~Ready}}]
    - at: 1h
      add: [{Pod: web-b-z, owner: ReplicaSet web-b}, {ScaledObject.keda.sh: web, spec.scaleTargetRef.name: web}]
      findings: [{details: {revertTo: 2, revertObstacle: ~ScaledObject web & owns the count}}]

- name: one that returns from zero, or is scaled in, has not scaled out
  steps:
    - add: [*web, *set, *running]
    - {at: 1h, add: [*grown, *grown-set, {<<: *running, Pod: web-b-y}, {<<: *running, Pod: web-b-z}]}
    - {at: 2h, remove: [Pod web-b-x, Pod web-b-y, Pod web-b-z], add: [{<<: *web, spec.replicas: 0}, {<<: *set, spec.replicas: 0}]}
    - {at: 3h, add: [*grown, *grown-set, *running, *waiting], findings: [{rule: stuck-pods}]}
    - {at: 4h, add: [{<<: *web, spec.replicas: 2}, {<<: *set, spec.replicas: 2}], findings: [{rule: stuck-pods}]}
