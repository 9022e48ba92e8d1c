# Custom resources that the catalogue does not know. docs/verdicts.md has the rules.

- name: a key that speaks of claims names one, at any depth and in any case
  add:
    - {Sim.example.com: run, spec.workers.template.spec.mounts: [a], spec.runPolicy.suspend: true}
    - Sim.example.com: other
      spec:
        inputPVC: b
        storage: {pvc: {name: c, storageClassName: fast, mountPath: /cache, namespace: logs}}
        Claims: [d, ml/e, elsewhere/x]
        pvcs: {f: {size: 1Gi}}
        conf: {executor.volumes.options.claimName: g}
        disk: y
      status: {backupClaim: h}
  bound: [a, b, c, d, e, f, g, h, fast, cache, logs, x, y]
  claims:
    a: {state: held, reason: '~Sim run & spec.workers.template.spec.volumes\[0\].persistentVolumeClaim.claimName & found by search'}
    b: {state: held, reason: ~spec.inputPVC}
    c: held
    d: held
    e: held
    f: held
    g: held
    h: {state: held, reason: ~status.backupClaim}
    fast: orphan
    cache: orphan
    logs: orphan
    x: orphan
    y: orphan

- name: URLs, typed references, flags and parameters
  add:
    - Sim.example.com: run
      spec:
        url: pvc://a/weights
        target: {kind: PersistentVolumeClaim, name: b}
        manifests: [{kind: PersistentVolumeClaim, metadata: {name: c}}]
        args: [--data-pvc, d, --claim=e, --name, x]
        env: [{name: DATA_PVC, value: f}, {name: MODEL, value: y}]
        script: run --pvc g:/mnt/z
      status: {destination: pvc/h}
  bound: [a, b, c, d, e, f, g, h, weights, x, y, z]
  claims: {a: held, b: held, c: held, d: held, e: held, f: held, g: held, h: held,
           weights: orphan, x: orphan, y: orphan, z: orphan}

- name: embedded TOML, YAML and JSON
  add:
    - Release.example.com: app
      spec.toml: "[[volumes.pvc]]\r\nname = \"a\"\r\nmount_path = \"/cache\"\r\n"
      spec.yaml: "persistence:\n  existingClaim: b\nservice:\n  name: web\npvc:\n  create: false\n  storageClass: fast\n  name: c\n"
      spec.json: '{"volumes": [{"persistentVolumeClaim": {"claimName": "d"}}]}'
      spec.manifest: "kind: PersistentVolumeClaim\nmetadata:\n  name: e\n"
      spec.prose: to claim seats ask support
      spec.password: "claim: hunter2"
  bound: [a, b, c, d, e, cache, web, fast, seats]
  claims: {a: held, b: held, c: held, d: held, e: held, cache: orphan, web: orphan, fast: orphan, seats: orphan}
  secret: hunter2

- name: mentions that hold nothing
  add:
    - App.example.com: shop
      status:
        resources: [{kind: PersistentVolumeClaim, name: a}]
        message: 'persistentvolumeclaim/a pruned; claim: a'
    - {Route.example.com: a, spec.backend.name: a}
    - {Restore.example.com: drill, spec.folder.claimName: a, status.finished: true}
    - {Backup.example.com: done, spec: {sourcePVC: a, storage: {claimName: copy}}, status.phase: Completed}
    - {Upload.example.com: elsewhere/up, spec: {sourcePVC: a, sourceNamespace: ml}}
    - {Trim.example.com: weekly, owner: Claim a, spec.target.persistentVolumeClaim: a}
    - {ScanReport.example.com: a, spec.pvc: a}
    - {Claim: a, labels: {app.kubernetes.io/instance: shop, kustomize.toolkit.fluxcd.io/name: apps}}
    - {Kustomization.kustomize.toolkit.fluxcd.io: apps}
  bound: [copy]
  claims: {a: orphan, copy: held}

- name: a restore or a backup that is under way holds its claim
  add:
    - {Restore.example.com: drill, spec.folder.claimName: a, status.phase: Running}
    - {Backup.example.com: now, spec.sourcePVC: b}
  bound: [a, b]
  claims: {a: held, b: held}

- name: an entry adds to the search, and an ignored one is not searched
  config:
    search: {ignore: ["*.ignored.example.com"]}
    platforms: [{group: example.com, kind: Studio, claims: [{path: spec.disk}]}]
  add:
    - {Studio.example.com: s, spec: {disk: a, oldClaim: b}}
    - {Sim.ignored.example.com: run, spec.pvc: c}
  bound: [a, b, c]
  claims: {a: held, b: held, c: orphan}

- name: a label names the object whose StatefulSet is gone, up to its count
  add:
    - {Database.example.com: db, spec: {suspended: true, store: {replicas: 2}, proxy: {replicas: 1}}}
    - {Database.example.com: live, spec.replicas: 5}
    - {StatefulSet: live-store, replicas: 1}
    - {Claim: data-db-store-1, labels: {app.kubernetes.io/instance: db}}
    - {Claim: data-db-store-2, labels: {app.kubernetes.io/instance: db}}
    - {Claim: data-gone-store-0, labels: {app.kubernetes.io/instance: gone}}
    - {Claim: db-export, labels: {app.kubernetes.io/instance: db}}
    - {Claim: data-live-store-1, labels: {app.kubernetes.io/instance: live}}
  claims:
    data-db-store-1: {state: held, reason: ~Database db & app.kubernetes.io/instance & found by search}
    data-db-store-2: orphan
    data-gone-store-0: orphan
    db-export: orphan
    data-live-store-1: leftover

- name: an operator's own mark
  add:
    - {Model.serve.example.org: small}
    - {PodDefault.kubeflow.org: access}
    - {Claim: by-value, labels: {v1.example.org/owner: small}}
    - {Claim: by-key, annotations: {models.serve.example.org/small: "{}"}}
    - {Claim: shared, labels: {serve.example.org/cache: "true"}}
    - {Claim: of-a-gone-one, labels: {serve.example.org/model: large}}
    - {Claim: keyed-by-a-gone-one, annotations: {models.serve.example.org/large: "{}"}}
    - {Claim: copied, annotations: {serve.example.org/backup: "true"}}
    - {Claim: foreign, labels: {other.example.net/owner: small}}
    - {Claim: mountable, labels: {notebooks.kubeflow.org/can-mount: "true"}}
  claims:
    by-value: {state: held, reason: ~Model small & label v1.example.org/owner}
    by-key: held
    shared: {state: held, reason: ~operator that marked it}
    of-a-gone-one: orphan
    keyed-by-a-gone-one: orphan
    copied: orphan
    foreign: orphan
    mountable: orphan

- name: ranges that no HorizontalPodAutoscaler shows
  add:
    - {StatefulSet: queue, replicas: 1}
    - {Scaler.example.com: q, spec: {maxReplicaCount: 3, scaleTargetRef: {kind: StatefulSet, name: queue}}}
    - {StatefulSet: night, replicas: 1, annotations: {downscaler/original-replicas: "2"}}
    - {StatefulSet: tuned, replicas: 1}
    - {Tuner.example.com: t, spec: {targetRef: {kind: StatefulSet, name: tuned}, minReplicas: 2}}
  bound: [data-queue-2, data-queue-3, data-night-1, data-night-2, data-tuned-1]
  claims:
    data-queue-2: {state: held, reason: ~Scaler q & found by search}
    data-queue-3: leftover
    data-night-1: {state: held, reason: ~downscaler/original-replicas}
    data-night-2: leftover
    data-tuned-1: leftover

- name: a backup Job that mounted every claim hides none, and one that chose its claims holds them
  add:
    - {Job: backup-all, mounts: [a, b], status.conditions: [{type: Complete, status: "True"}]}
    - {Pod: backup-all-x, owner: Job backup-all, mounts: [a, b], state: succeeded}
    - {Deployment: web, mounts: [b]}
    - {Job: two/backup-db, mounts: [dump], status.conditions: [{type: Complete, status: "True"}]}
    - {Job: three/backup-now, mounts: [a]}
  bound: [a, b, two/dump, two/other, three/a]
  claims:
    a: {state: orphan, onlyByName: ~backup Job backup-all}
    b: {state: held, onlyByName: null}
    two/dump: held
    three/a: held

- name: a workspace keeps its owner and class while a found object holds it
  steps:
    - add: [{Notebook: lab, mounts: ["home:/home/jovyan"]}, {Sim.example.com: run, spec.pvc: home}]
      bound: [home]
    - {at: 1h, remove: [Notebook lab], claims: {home: {state: held, class: workspace, reason: ~Sim run}}}
    - at: 2h
      remove: [Sim.example.com run]
      claims: {home: {state: orphan, onlyByName: null, reason: ~Notebook lab}}

- name: DevPod and SkyPilot keep their users outside the cluster
  add:
    - {Claim: a, labels: {devpod.sh/created: "true"}}
    - {Claim: b, labels: {parent: skypilot}}
  claims: {a: protected, b: protected}
