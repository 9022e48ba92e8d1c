# In-place resizes that the kubelet has not carried out.

- name: each stuck condition, once it has lasted
  add:
    - {Pod: a, resize: Infeasible, <<: &raised {since: T-2h, requests: {cpu: "64"}, actual: {requests: {cpu: 500m}}}}
    - {Pod: b, resize: Deferred, <<: *raised}
    - {Pod: c, resize: Error, <<: *raised}
    - {Pod: recent, resize: Deferred, <<: *raised, since: T-1m}
    - {Pod: finished, resize: Deferred, <<: *raised, state: succeeded}
    - {Pod: under-way, <<: *raised, status.conditions: [{type: PodResizeInProgress, status: "True", lastTransitionTime: T-2h}]}
  findings:
    - rule: stuck-resize
      kind: Pod
      name: a
      since: T-2h
      advice: ~--subresource resize
      details:
        state: Infeasible
        changes: [{container: main, resource: requests.cpu, wanted: "64", actual: 500m}]
        revertible: true
        revertPatch: {spec: {containers: [{name: main, resources: {requests: {cpu: 500m}}}]}}
    - {name: b, details: {state: Deferred}}
    - {name: c, details: {state: Error}}

- name: status.resize has no time, so stuckAfter runs from the first scan
  config: {resizes: {stuckAfter: 3h}}
  steps:
    - add: [{Pod: a, status.resize: Infeasible, <<: *raised}, {Pod: b, status.resize: InProgress, <<: *raised}]
    - {at: 2h59m, findings: []}
    - {at: 3h, findings: [{name: a, since: T, details: {state: Infeasible, revertible: true}}]}

- name: a sidecar
  add:
    - Pod: a
      resize: Deferred
      actual: {}
      spec.initContainers:
        - {name: setup, resources: {requests: {cpu: "1"}}}
        - {name: proxy, restartPolicy: Always, resources: {requests: {memory: 1Ti}}}
      status.initContainerStatuses: [{name: proxy, resources: {requests: {memory: 1Gi}}}, {name: setup}]
  findings:
    - details:
        changes: [{container: proxy, wanted: 1Ti, actual: 1Gi}]
        revertPatch: {spec: {containers: absent, initContainers: [{name: proxy, resources: {requests: {memory: 1Gi}}}]}}

- name: what cannot be reverted
  add:
    - {Pod: a, resize: Infeasible, <<: *raised, limits: {cpu: "64"}}
    - {Pod: b, resize: Infeasible, <<: *raised, requests: {cpu: 500m, memory: 1Ti}}
    - {Pod: c, resize: Infeasible, requests: &full {cpu: "2", memory: 1Gi}, limits: *full,
       actual: {requests: {cpu: "1", memory: 1Gi}, limits: *full}}
    - {Pod: d, resize: Infeasible, requests: {cpu: "64"}}
  findings:
    - {advice: ~recreate, details: {revertible: false, revertPatch: absent, revertObstacle: ~cpu limit}}
    - details: {revertible: false, revertObstacle: ~memory request}
    - details: {revertible: false, revertObstacle: ~QoS & Guaranteed & Burstable}
    - details: {revertible: false, revertObstacle: ~status}
