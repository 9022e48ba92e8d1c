# Pods that have a node and do not become Ready, and the reasons of several nodes.

- name: a member's container is killed for its memory
  add:
    - &db {StatefulSet: db, replicas: 2, ready: [0]}
    - Member: db-1
      state: starting
      since: T-1h
      status.containerStatuses: [{name: main, ready: false, restartCount: 9, state: {waiting: {reason: CrashLoopBackOff}},
                                  lastState: {terminated: {reason: OOMKilled, exitCode: 137, message: hunter2}}}]
  findings: [{rule: stuck-replica, severity: critical, cause: crash-loop, message: ~OOMKilled & 137, advice: ~memory limit}]
  secret: hunter2

- name: an init container that crashes gives one steady finding
  steps:
    - add:
        - {Notebook: lab}
        - {StatefulSet: lab, owner: Notebook lab, templates: []}
        - &init {Member: lab-0, state: pulling, created: T-1h, status.initContainerStatuses: [
            {name: setup, ready: false, restartCount: 14, state: {waiting: {reason: CrashLoopBackOff}}, lastState: &error {terminated: {reason: Error, exitCode: 1}}}]}
      findings: &crashing [{rule: blocked-workspace, cause: crash-loop, since: T-1h, message: ~init container setup & exit code 1,
                            advice: ~logs pod/lab-0 -c setup --previous$}]
    - at: 5m
      add: [{<<: *init, status.initContainerStatuses: [{name: setup, ready: false, restartCount: 15, state: *error}]}]
      findings: *crashing
    - at: 10m
      add: [{<<: *init, status.initContainerStatuses: [{name: setup, ready: false, restartCount: 16, state: {running: {}},
             lastState: {terminated: {reason: Error, exitCode: 1, startedAt: T+4m, finishedAt: T+5m}}}]}]
      findings: *crashing

- name: a container that is Ready between its crashes, and then recovers
  steps:
    - add:
        - *db
        - {Member: db-1, created: T-1h, since: T-5s, status.containerStatuses: [{name: main, ready: true, restartCount: 15,
           state: {running: {}}, lastState: {terminated: {reason: Error, exitCode: 2, startedAt: T-5m20s, finishedAt: T-5m}}}]}
      findings: [{rule: stuck-replica, cause: crash-loop, since: T-1h}]
    - {at: 15m, findings: []}

- name: one crash after a month is no loop
  add:
    - *db
    - {Member: db-1, state: starting, since: T-30m, status.containerStatuses: [{name: main, ready: false, restartCount: 5,
       state: {running: {}}, lastState: {terminated: {reason: OOMKilled, exitCode: 137, startedAt: T-29d, finishedAt: T-30m}}}]}
  findings: []

- name: member 0 cannot be Ready without the members that wait for it
  add:
    - {StatefulSet: db, replicas: 3}
    - &replaying {Member: db-0, state: starting, since: T-3h, status.containerStatuses: [{name: main, ready: false, state: {running: {}}}]}
    - {Event: probe, about: Pod db-0, reason: Unhealthy, message: "Readiness probe failed: 503"}
  bound: [data-db-1, data-db-2]
  findings: [{rule: stuck-replica, severity: critical, cause: not-ready, message: ~503 & 2 later members, advice: ~Parallel}]

- name: other ways in which a member blocks its set
  add:
    - {StatefulSet: a-init, replicas: 2}
    - {Member: a-init-0, state: pulling, status.initContainerStatuses: [{name: wait-for-db, ready: false, state: {running: {}}}]}
    - {StatefulSet: b-gate, replicas: 2}
    - {Member: b-gate-0, state: starting, spec.readinessGates: [{conditionType: example.com/balanced}]}
    - {StatefulSet: c-leaving}
    - {Member: c-leaving-0, deleted: T-1h, finalizers: [example.com/drain]}
    - {StatefulSet: d-network}
    - {Member: d-network-0, state: pulling}
    - {Event: sandbox, about: Pod d-network-0, reason: FailedCreatePodSandBox, message: no IP addresses available}
  findings:
    - {name: a-init, cause: not-ready, message: ~init container wait-for-db}
    - {name: b-gate, cause: not-ready, message: ~example.com/balanced}
    - {name: c-leaving, cause: terminating, message: ~example.com/drain}
    - {name: d-network, cause: not-ready, message: ~no IP addresses}

- name: a rolled member that replays its log is not critical
  add: [{StatefulSet: db, status.updateRevision: r2}, {<<: *replaying, revision: r2}]
  findings: [{rule: stuck-replica, severity: warning, advice: "~^(?!.*roll it back)"}]

- name: with OnDelete there is no rollout
  add: [{StatefulSet: db, status.updateRevision: r2, spec.updateStrategy.type: OnDelete}, {<<: *replaying, revision: r2}]
  findings: []

- name: the template was fixed, and the pod is still the old one
  add:
    - {StatefulSet: db, requests: {memory: 1Gi}, status.updateRevision: r2}
    - {Member: db-0, requests: {memory: 9Ti}, unschedulable: &full "0/3 nodes are available: 3 Insufficient memory."}
    - {StatefulSet: grown, replicas: 2, ready: [0], requests: {memory: 1Gi}, status.updateRevision: r3}
    - {Member: grown-1, created: T-1h, revision: r2, requests: {memory: 9Ti}, unschedulable: *full}
    - {StatefulSet: held, requests: {memory: 1Gi}, status.updateRevision: r2, spec.updateStrategy.rollingUpdate.partition: 1}
    - {Member: held-0, requests: {memory: 9Ti}, unschedulable: *full}
    - {StatefulSet: no-fix, requests: {memory: 9Ti}, status.updateRevision: r2}
    - {Member: no-fix-0, requests: {memory: 9Ti}, unschedulable: *full}
  findings:
    - {name: db, advice: "~delete pod db-0$ & ^(?!.*(capacity|roll))"}
    - {name: grown, advice: "~delete pod grown-1$ & ^(?!.*(capacity|roll))"}
    - {name: held, advice: ~capacity}
    - {name: no-fix, advice: ~capacity}

- name: the reason of the nodes that the pod could use
  add:
    - {StatefulSet: a}
    - {Member: a-0, unschedulable: "0/9 nodes are available: 1 Insufficient cpu, 8 node(s) had volume node affinity conflict."}
    - {StatefulSet: b}
    - {Member: b-0, unschedulable: "0/9 nodes are available: 1 node(s) were unschedulable, 8 node(s) had volume node affinity conflict."}
    - {StatefulSet: c}
    - {Member: c-0, unschedulable: "0/9 nodes are available: 1 node(s) had untolerated taint {node-role.kubernetes.io/control-plane: },
        8 node(s) had volume node affinity conflict."}
    - {StatefulSet: d}
    - {Member: d-0, unschedulable: "0/9 nodes are available: 2 cannot allocate all claims, 7 node(s) didn't match Pod's node
        affinity/selector. still not schedulable, preemption: 0/9 nodes are available: 9 Insufficient cpu."}
  findings:
    - {name: a, cause: insufficient-resources, message: "~could use: 1 Insufficient cpu\\)"}
    - {name: b, cause: scheduling-constraints, message: "~could use: 1 node.s. were unschedulable\\)"}
    - {name: c, cause: storage, advice: ~node or zone}
    - {name: d, cause: insufficient-resources, advice: ~devices}

- name: the pod's status counts before an old Event, and what is missing is named
  add:
    - {StatefulSet: a-image}
    - {Member: a-image-0, state: pulling, status.containerStatuses: [{name: main, state: {waiting: {reason: ImagePullBackOff,
       message: Back-off pulling image "app:typo"}}}]}
    - {Event: old, about: Pod a-image-0, reason: FailedMount, message: timed out waiting for the condition}
    - {StatefulSet: b-secret}
    - {Member: b-secret-0, state: pulling, status.containerStatuses: [{name: main, state: {waiting: {reason: CreateContainerConfigError,
       message: secret "login" not found}}}]}
    - {StatefulSet: c-settings}
    - {Member: c-settings-0, state: pulling}
    - {Event: map, about: Pod c-settings-0, reason: FailedMount, message: 'MountVolume.SetUp failed for volume "v" : configmap "app" not found'}
    - {Event: later, about: Pod c-settings-0, reason: FailedMount, message: "Unable to attach or mount volumes: timed out waiting for the condition"}
  findings:
    - {name: a-image, cause: image-pull, message: ~app:typo, advice: ~imagePullSecrets}
    - {name: b-secret, cause: missing-config, message: ~secret "login"}
    - {name: c-settings, cause: missing-config, message: ~configmap "app", advice: ~^Create the ConfigMap}

- name: another pod has the volume
  add:
    - {Notebook: lab, mounts: [home]}
    - {Pod: lab-0, labels: {notebook-name: lab}, mounts: [home], state: pulling}
    - {Pod: viewer, mounts: [home]}
    - {Event: attach, about: Pod lab-0, reason: FailedAttachVolume, message: Multi-Attach error for volume "v" Volume is already exclusively attached}
  bound: [home]
  findings: [{rule: blocked-workspace, cause: storage, message: ~pod viewer has it, advice: "~pod viewer & ^(?!.*provisioner)"}]

- name: only a deferred resize is helped by room on the node
  add:
    - {Pod: a, resize: Deferred, requests: {cpu: "3"}, actual: {requests: {cpu: "1"}}}
    - {Pod: b, resize: Infeasible, requests: {cpu: "300"}, actual: {requests: {cpu: "1"}}}
  findings: [{name: a, advice: ~^Make room}, {name: b, advice: "~larger node & ^(?!.*Make room)"}]

- name: a reboot is no crash loop, and a pod that is never created is reported
  add:
    - {StatefulSet: db, replicas: 2, ready: [0]}
    - {Member: db-1, state: starting, since: T-35m,
       status.containerStatuses: [{name: main, ready: false, restartCount: 1, state: {running: {startedAt: T-30m}},
                                   lastState: {terminated: {exitCode: 255, startedAt: T-29d, finishedAt: T-30m}}}]}
    - {StatefulSet: cache}
    - {Member: cache-0, state: pulling, created: T-5h}
  findings: [{name: cache, cause: not-ready}]
