# Signs of use that fall short of a reference, and uses that name no PVC. docs/verdicts.md has the rules.

- name: a whole word in a spec of its namespace
  config: &any {volumes: {delete: [workspace, statefulset, other]}}
  steps:
    - add:
        - Sim.example.com: run
          spec: {disk: a, script: "cp /mnt/${DIR:-b}/x .", datasets: {c: {}}, other: data-10 d_old xe, mountPath: /f}
          status: {message: g is gone}
        - CronJob: spark
          spec.jobTemplate.spec.template.spec.containers[].args: [--conf, volumes.options.claimName=h]
        - {Pod: app, "spec.containers[].env": [{name: DISK, value: my.disk}], "spec.containers[].image": i}
        - {Sim.example.com: far/run, spec.disk: j}
      bound: [a, b, c, data-1, d, e, f, g, h, my.disk, i, j]
      claims:
        a: {state: orphan, dueAt: null, onlyByName: ~trace & Sim run, traces: [Sim run has its name in spec.disk]}
        b: &traced {state: orphan, dueAt: null, onlyByName: ~trace}
        c: *traced
        h: {dueAt: null, traces: ['~CronJob spark & containers\[0\].args']}
        my.disk: *traced
        data-1: &due {state: orphan, traces: [], dueAt: T+14d}
        d: *due
        e: *due
        f: *due
        g: *due
        i: *due
        j: *due
    - at: 1h
      remove: [Sim.example.com run]
      claims: {a: {traces: [], dueAt: T+14d}}

- name: its name beside its namespace, in an object elsewhere
  config: *any
  add:
    - {Sim.example.com: far/one, spec: {target: ml/a}}
    - {Sim.example.com: far/two, spec: {sourceNamespace: ml, volume: b}}
    - {Sim.example.com: far/three, spec: {namespace: ml, claimName: c}}
    - {Fleet.example.com: /all, spec: {namespace: ml, disks: [{claimName: d}]}}
    - {Fleet.example.com: /any, spec: {claimName: e}}
    - {Sim.example.com: far/seen, status: {namespace: ml, pvcName: f}}
  bound: [a, b, c, d, e, f, two/c]
  claims:
    a: {traces: [Sim one in namespace far has its name in spec.target]}
    b: *traced
    c: {state: held, reason: ~Sim three in namespace far}
    d: {state: held, reason: ~Fleet all}
    e: *traced
    f: *due
    two/c: *due

- name: its volume or its storage, anywhere
  config: *any
  add:
    - {Claim: a, volume: {name: pvc-0a1b2c3d-0000-4000-8000-000000000001}}
    - {Claim: b, volume: {spec.csi.volumeHandle: projects/p/disks/vol-17}}
    - {Claim: c, volume: {spec.csi: null, spec.nfs: {server: filer, path: /exports/c}}}
    - {Claim: d, volume: {spec.csi: null, spec.nfs: {server: filer, path: /exports/d}}}
    - {Claim: e, volume: {spec.csi: {driver: ebs.csi.aws.com, volumeHandle: vol-0abc}}}
    - {Sim.example.com: far/a, status.path: /srv/team-x-pvc-0a1b2c3d-0000-4000-8000-000000000001/logs}
    - {Fleet.example.com: /b, annotations: {example.com/from: "gce://projects/p/disks/vol-17"}}
    - {Sim.example.com: far/c, spec.urls: ["nfs://filer/exports/c/sub", "filer:/exports", /exports/d2]}
    - {Deployment: far/e, "spec.template.spec.containers[].command": [attach, vol-0abc]}
  claims:
    a: {traces: [~Sim a in namespace far & PersistentVolume & status.path]}
    b: {traces: [~Fleet b has its storage]}
    c: {traces: [~its folder]}
    d: *due
    e: *traced

- name: records of drivers, backups and the claim's own objects are no traces
  config: *any
  add:
    - {Claim: a, volume: {name: &pv pvc-0a1b2c3d-0000-4000-8000-000000000001, spec.csi.driver: csi.fast.example.org}}
    - {Replica.longhorn.io: storage/r1, spec.volumeName: *pv}
    - {Replica.fast.example.org: storage/r2, spec: {volume: *pv, namespace: ml, pvcName: a}}
    - {Slice.example.net: /pvc-0a1b2c3d-0000-4000-8000-000000000001, spec: {pvcNamespace: ml, pvcName: a}}
    - {PodVolumeBackup.example.com: vault/b, spec: {namespace: ml, volume: a, tag: *pv}, status.phase: Completed}
    - {Restore.example.com: drill, spec.into: a, status.phase: Completed}
    - {Trim.example.com: weekly, owner: Claim a, spec: {target: a, volume: *pv}}
  claims: {a: *due}

- name: a Job only repeats its CronJob
  config: *any
  add:
    - {CronJob: sync, "spec.jobTemplate.spec.template.spec.containers[].args": [a]}
    - {Job: sync-1, owner: CronJob sync, "spec.template.spec.containers[].args": [a]}
    - {Pod: sync-1-x, owner: Job sync-1, "spec.containers[].args": [a]}
  bound: [a]
  claims: {a: {traces: [~CronJob sync]}}

- name: what another layer made
  config: *any
  add:
    - {Claim: db-x-shop-x-vc, labels: {vcluster.loft.sh/managed-by: vc}}
    - {Claim: pvc-0a1b2c3d-0000-4000-8000-000000000001}
    - {Claim: nfs-pvc-0a1b2c3d-0000-4000-8000-000000000002}
    - {Claim: a, annotations: {layer.example.org/guest-pvc-name: data}}
    - {Claim: b, labels: {front: pvc-0a1b2c3d-0000-4000-8000-000000000003}}
    - {Claim: c, labels: {front: pvc-0a1b2c3d-0000-4000-8000-000000000004, stranded/abandoned: "true"}}
    - {Claim: d, labels: {example.org/pvc-name: d, example.org/restored-pvc-name: old}}
  claims:
    db-x-shop-x-vc: {state: protected, reason: ~virtual cluster}
    pvc-0a1b2c3d-0000-4000-8000-000000000001: protected
    nfs-pvc-0a1b2c3d-0000-4000-8000-000000000002: protected
    a: {state: orphan, onlyByName: ~another layer}
    b: *traced
    c: *due
    d: *due

- name: a mount of its folder, with no PVC
  config: *any
  add:
    - {Claim: a, volume: {spec.csi: null, spec.nfs: {server: filer, path: /exports/a}}}
    - {Claim: b, volume: {spec.csi: null, spec.nfs: {server: filer, path: /exports/b}}}
    - {Claim: c, volume: {spec.csi: null, spec.nfs: {server: filer, path: /exports/c}}}
    - {Claim: d, volume: {spec.csi: null, spec.local: {path: /mnt/disks/d}}}
    - {Claim: e, volume: {spec.csi: null, spec.local: {path: /mnt/disks/e}}}
    - {Pod: far/inside, spec.volumes: [{name: v, nfs: {server: filer, path: /exports//a/sub/}}]}
    - Pod: part
      spec.volumes: [{name: v, nfs: {server: filer, path: /exports}}]
      spec.containers[].volumeMounts: [{name: v, mountPath: /x, subPath: b}]
    - {CronJob: nightly, spec.jobTemplate.spec.template.spec.volumes: [{name: v, hostPath: {path: /mnt/disks/d}}]}
    - {Pod: agent, spec.volumes: [{name: v, hostPath: {path: /mnt}}]}
  claims:
    a: {state: in-use, reason: ~Pod inside in namespace far & directly}
    b: in-use
    c: *due
    d: {state: held, reason: ~CronJob nightly}
    e: *due

- name: parameters, patches and the sources of templates are references
  add:
    - CronWorkflow.argoproj.io: nightly
      spec.workflowSpec:
        arguments: {parameters: [{name: pvc, value: a}, {name: disk, value: b}, {name: title, value: x}]}
        volumes: [{name: v, persistentVolumeClaim: {claimName: "{{workflow.parameters.disk}}"}}]
        podSpecPatch: '{"volumes": [{"name": "w", "persistentVolumeClaim": {"claimName": "c"}}]}'
    - StatefulSet: db
      replicas: 1
      spec.volumeClaimTemplates: [{metadata: {name: data}, spec: {dataSource: {kind: PersistentVolumeClaim, name: d}}}]
    - CronJob: fresh
      spec.jobTemplate.spec.template.spec.volumes:
        - {name: v, ephemeral: {volumeClaimTemplate: {spec: {dataSourceRef: {kind: PersistentVolumeClaim, name: e}}}}}
  bound: [a, b, c, d, e, x]
  claims: {a: held, b: held, c: held, d: held, e: held, x: orphan}

- name: more keep marks
  config: *any
  add:
    - {Claim: a, annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}}
    - {Claim: b, labels: {kustomize.toolkit.fluxcd.io/ssa: ignore}}
    - {Claim: c, annotations: {kapp.k14s.io/delete-strategy: orphan}}
    - {Claim: d, annotations: {kustomize.toolkit.fluxcd.io/ssa: Merge}}
  claims: {a: &marked {onlyByName: ~it is marked}, b: *marked, c: *marked, d: *due}

- name: a snapshot that failed long ago is no copy under way
  config: *any
  add:
    - {Claim: a, finalizers: &copying [snapshot.storage.kubernetes.io/pvc-as-source-protection]}
    - {Claim: b, finalizers: *copying}
    - {VolumeSnapshot.snapshot.storage.k8s.io: old, spec.source.persistentVolumeClaimName: a, status.error.time: T-9d}
    - {VolumeSnapshot.snapshot.storage.k8s.io: new, spec.source.persistentVolumeClaimName: b, status.error.time: T-9m}
  claims: {a: *due, b: held}

- name: a guess says so, can be lifted, and gives way to better evidence
  add:
    - {Pipeline.tekton.dev: build}
    - {Claim: of-a-gone-run, labels: {tekton.dev/pipeline: build, tekton.dev/pipelineRun: build-7}}
    - {Claim: work-helper-0, labels: {tekton.dev/pipeline: build}}
    - {Model.example.org: small}
    - {Claim: guessed, labels: {example.org/model: small}}
    - {Claim: given-up, labels: {example.org/model: small, stranded/abandoned: "true"}}
    - {PodSet.example.net: bus}
    - {Claim: data-bus-0, labels: {app: bus}}
    - {Claim: data-bus-1, labels: {app: bus}}
    - {Pod: bus-0, mounts: [data-bus-0]}
  claims:
    of-a-gone-run: *traced
    work-helper-0: *traced
    guessed: {state: held, reason: ~guess & stranded/abandoned}
    given-up: {state: orphan, onlyByName: null}
    data-bus-1: *traced

- name: only a change of the Unused condition is a last use
  steps:
    - bound: [old]
    - at: 2h
      add: [{Claim: old, status.conditions: [{type: Unused, status: "True", lastTransitionTime: T+1h}]}]
      claims: {old: {lastUsedAt: null}}
    - at: 4h
      add: [{Claim: old, status.conditions: [{type: Unused, status: "True", lastTransitionTime: T+3h}]}]
      claims: {old: {lastUsedAt: T+3h}}

- name: a folder of another volume, by any way to write it
  config: *any
  add:
    - {Claim: root, volume: {spec.csi: null, spec.nfs: {server: filer, path: /exports}}}
    - {Claim: a, volume: {spec.csi: null, spec.nfs: {server: filer, path: /exports/a}}}
    - {Claim: b, volume: {spec.csi: null, spec.nfs: {server: filer, path: /exports/b}}}
    - {Claim: c, volume: {spec.csi: null, spec.nfs: {server: filer, path: /exports/c}}}
    - {Claim: d, volume: {spec.csi: null, spec.nfs: {server: filer, path: /exports/d}}}
    - Pod: reader
      spec.volumes: [{name: v, persistentVolumeClaim: {claimName: root}}]
      spec.containers[].env: [{name: DIR, value: b}]
      spec.containers[].volumeMounts: [{name: v, mountPath: /x, subPath: a/in}, {name: v, mountPath: /y, subPathExpr: $(DIR)/$(POD)}]
    - Sim.example.com: far/run
      spec.pod: {volumes: [{name: v, nfs: {server: filer, path: /exports}}], containers: [{volumeMounts: [{name: v, subPath: c}]}]}
  claims:
    root: {holders: [Pod reader uses it]}
    a: {state: in-use, reason: ~Pod reader & as a folder of PersistentVolume}
    b: in-use
    c: {state: held, reason: ~Sim run}
    d: *due

- name: volumes, classes, templates and annotations leave traces too
  config: *any
  add:
    - {Claim: front, volume: {spec.csi.volumeHandle: ml/a, spec.csi.volumeAttributes: {backend: b, in: ml}}}
    - {Claim: c, volume: {spec.csi: null, spec.nfs: {server: filer, path: /exports/c}}}
    - {StorageClass: on-c, parameters: {share: /exports/c}}
    - {Claim: d, volume: {name: pvc-0a1b2c3d-0000-4000-8000-000000000001}}
    - {Mirror.example.com: /pvc-0a1b2c3d-0000-4000-8000-000000000001-dr, spec: {namespace: ml, claimName: d}}
    - {Backup.example.com: far/b, spec: {source: ml/x, destination: {namespace: ml, claimName: e}}, status.phase: Completed}
    - StatefulSet: far/db
      replicas: 1
      spec.volumeClaimTemplates: [{metadata: {name: data}, spec: {dataSourceRef: {kind: PersistentVolumeClaim, namespace: ml, name: f}}}]
    - {Sim.example.com: run, spec.claimName: "home-{{workflow.parameters.user}}"}
    - {Sim.example.com: far/noted, annotations: {example.com/source: ml/g}}
    - {Sim.example.com: keyed, spec.targets: {"postgres://u:hunter2@db": h}}
    - {PodTemplate: worker, template.spec.volumes: [{name: v, persistentVolumeClaim: {claimName: i}}]}
    - {Claim: j, annotations: {werf.io/resource-policy: keep}}
  bound: [a, b, e, f, g, h, i, home-ann, x]
  secret: hunter2
  claims: {a: *traced, b: *traced, c: *traced, d: held, e: *traced, f: held, g: *traced, h: *traced, i: held,
           j: *marked, home-ann: *traced, x: *due, front: *due}

- name: inventories and ordinary words are no traces of a volume
  config: *any
  add:
    - {Claim: a, volume: {name: disk-a}}
    - {Claim: b, volume: {name: data}}
    - {Claim: c, volume: {name: logs}}
    - {Application.argoproj.io: argo/app, status.resources: [{kind: PersistentVolume, name: disk-a}]}
    - {ResourceGroup.kpt.dev: inventory, spec.resources: [{kind: PersistentVolumeClaim, namespace: ml, name: a}]}
    - {Sim.example.com: far/run, spec: {script: ls /data, volumeName: logs}}
  claims: {a: *due, b: *due, c: *traced}

- name: a snapshot's error with no date is as old as the snapshot
  config: *any
  add:
    - {Claim: a, finalizers: *copying}
    - {VolumeSnapshot.snapshot.storage.k8s.io: old, spec.source.persistentVolumeClaimName: a, status.error.message: lost}
  claims: {a: *due}

- name: the kubelet's Event about a claim is use
  missing: [Pod short]
  config: *any
  steps:
    - bound: [a]
    - at: 2h
      add: [{Event: late, about: Pod short, since: T+1h, reason: FailedMount, message: "error processing PVC ml/a: PVC is not bound"}]
      claims: {a: {lastUsedAt: T+1h}}
