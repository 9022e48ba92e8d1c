# Each key of the catalogue's format, as a user would write it under `platforms:`.

- name: an operator that nobody described holds nothing
  add: [{Studio.example.com: s, spec.disk: a}]
  bound: [a]
  claims: {a: orphan}

- name: path, home and stopped; the built-in catalogue still applies
  config:
    platforms:
      - group: example.com
        kind: Studio
        stopped: {path: spec.power, equals: "off"}
        claims:
          - {path: spec.disk, home: true}
          - path: spec.extras[].claim
          - path: 'metadata.annotations["example.com/scratch"]'
          - path: spec.plugins.**.claim
  add:
    - Studio.example.com: s
      annotations: {example.com/scratch: d}
      spec: {power: "off", disk: a, extras: [{claim: b}, {}, {claim: c}], claim: f}
      spec.plugins.sync[].target.claim: e
    - {Notebook.kubeflow.org: lab, mounts: [g]}
  bound: [a, b, c, d, e, f, g]
  claims:
    a: {state: held, class: workspace, reason: ~Studio s & stopped}
    b: held/other
    c: held
    d: held
    e: held
    f: {state: held, reason: ~found by search}
    g: held

- name: podSpec and homeAt
  config: {platforms: [{group: example.com, kind: Studio, claims: [{podSpec: spec.pod, homeAt: /home/me}]}]}
  add: [{Studio.example.com: s, spec.pod.mounts: ["a:/home/me", "b:/home/jovyan"]}]
  bound: [a, b, c]
  claims: {a: held/workspace, b: held/other, c: orphan}

- name: prefix, except and otherwise
  config:
    platforms:
      - group: example.com
        kind: Model
        claims: [{path: spec.uri, prefix: "disk://", except: ["oci://"], otherwise: models}]
  add:
    - {Model.example.com: a, spec.uri: "disk://weights/v1"}
    - {Model.example.com: b, spec.uri: "oci://example.invalid/m"}
    - {Model.example.com: other/c, spec.uri: v2}
  bound: [weights, models, other/models, other/v2]
  claims: {weights: held, models: orphan, other/models: held, other/v2: orphan}

- name: template, with a name, a value and an ordinal
  config:
    platforms:
      - group: example.com
        kind: Ring
        claims: [{template: "{name}-meta"}, {path: "spec.disks[]", template: "{value}-{name}-{ordinal}"}]
  add: [{Ring.example.com: r, spec.disks: [fast, slow]}]
  bound: [r-meta, fast-r-0, slow-r-12, fast-r-x, fast-r, fast]
  claims: {r-meta: held, fast-r-0: held, slow-r-12: held, fast-r-x: orphan, fast-r: orphan, fast: orphan}

- name: a value in a template is no pattern
  config: {platforms: [{group: example.com, kind: Ring, claims: [{path: "spec.disks[]", template: "{value}-{ordinal}"}]}]}
  add: [{Ring.example.com: r, spec.disks: ["*", "a?", "[a-z]b", "%", ok]}]
  bound: [ab-0, ok-0]
  claims: {ab-0: orphan, ok-0: held}

- name: each, namespace, when and unless
  config:
    platforms:
      - group: example.com
        kind: Backup
        claims:
          - {each: "spec.sources[]", path: claim, namespace: from}
          - {path: spec.staging, when: {path: spec.mode, equals: staged}}
          - {path: spec.cache, unless: {path: status.finishedAt}}
  add:
    - Backup.example.com: one
      spec: {sources: [{claim: a, from: shop}, {claim: b}], mode: staged, staging: c, cache: d}
    - {Backup.example.com: two, spec: {mode: direct, staging: e, cache: f}, status.finishedAt: T-1h}
  bound: [shop/a, a, b, shop/b, c, d, e, f]
  claims: {shop/a: held, a: orphan, b: held, shop/b: orphan, c: held, d: held, e: orphan, f: orphan}

- name: uses, scope and the user's name in a template
  config:
    platforms:
      - group: example.com
        kind: Run
        uses:
          - {group: example.com, kind: Recipe, path: spec.recipe, unless: {path: spec.skip, equals: true}}
          - {group: example.com, kind: Preset, path: spec.preset, namespace: spec.presetFrom, sharedNamespace: common}
      - {group: example.com, kind: Recipe, scope: Cluster, claims: [{path: spec.disk}, {template: "tmp-{user}"}]}
      - {group: example.com, kind: Preset, claims: [{path: spec.disk}]}
  add:
    - {Recipe.example.com: /bake, spec.disk: flour}
    - {Preset.example.com: common/small, spec.disk: tin}
    - {Preset.example.com: library/large, spec.disk: tray}
    - {Run.example.com: one, spec: {recipe: bake, preset: small}}
    - {Run.example.com: other/two, spec: {recipe: bake, skip: true, preset: large, presetFrom: library}}
  bound: [flour, tmp-one, tin, other/tray, tray, other/flour, other/tmp-two, other/tin]
  claims:
    {flour: held, tmp-one: held, tin: held, other/tray: held,
     tray: orphan, other/flour: orphan, other/tmp-two: orphan, other/tin: orphan}

- name: statefulSets and autoscaler
  config:
    platforms:
      - group: example.com
        kind: Store
        statefulSets: [{each: "spec.pools[]", path: id, template: "{name}-{value}", replicas: size}]
      - group: example.com
        kind: Scaler
        statefulSets: [{path: spec.target, template: "{value}", replicas: spec.most, autoscaler: true}]
  add:
    - {Store.example.com: kv, spec.pools: [{id: east, size: 2}]}
    - {StatefulSet: web}
    - {Scaler.example.com: s, spec: {target: web, most: 3}}
  bound: [data-kv-east-1, data-kv-west-0, data-web-2, data-web-3]
  claims: {data-kv-east-1: held, data-kv-west-0: orphan, data-web-2: held, data-web-3: leftover}

- name: protects, homes and claimCreator need no kind
  config:
    platforms:
      - name: Classroom
        claimCreator: 'metadata.labels["example.com/student"]'
        protects:
          - labels: {example.com/course: "*", example.com/term: current}
          - annotations: {example.com/graded: "no"}
          - name: exam-*
        homes: [{labels: {example.com/role: home}}]
  add:
    - {Claim: a, labels: {example.com/course: maths, example.com/term: current}}
    - {Claim: b, labels: {example.com/course: maths, example.com/term: past}}
    - {Claim: c, annotations: {example.com/graded: "no"}}
    - {Claim: d, labels: {example.com/graded: "no"}}
    - {Claim: e, labels: {example.com/role: home, example.com/student: user1}}
  bound: [exam-1, mock-exam-1]
  claims:
    a: {state: protected, reason: ~Classroom}
    b: orphan/other
    c: protected
    d: orphan
    e: {state: orphan, class: workspace, contact: user1}
    exam-1: protected
    mock-exam-1: orphan

- name: homeNames
  config:
    platforms:
      - group: example.com
        kind: Team
        scope: Cluster
        homeNames: {patterns: ["home-*"], namespaceLabels: {example.com/team: "yes"}}
  add: [{Team.example.com: /red}, {Namespace: blue, labels: {example.com/team: "yes"}}]
  bound: [red/home-1, blue/home-1, red/lab-workspace, home-1]
  claims:
    red/home-1: orphan/workspace
    blue/home-1: orphan/workspace
    red/lab-workspace: orphan/other
    home-1: orphan/other

- name: creator
  config: {platforms: [{group: example.com, kind: Studio, creator: spec.user, claims: [{path: spec.disk, home: true}]}]}
  steps:
    - add:
        - {Studio.example.com: s, spec: {user: user1@example.com, disk: a}}
        - {Studio.example.com: t, spec.user: user2@example.com}
      bound: [a]
      claims: {a: held}
    - at: 1h
      remove: [Studio.example.com s]
      claims: {a: {state: orphan, class: workspace, formerOwner: {kind: Studio, name: s}, contact: user1@example.com}}

- name: a core kind, and a second entry for a catalogued one
  config:
    platforms:
      - {kind: PodTemplate, claims: [{podSpec: template.spec}]}
      - {group: kubeflow.org, kind: Notebook, claims: [{path: metadata.annotations.backup}]}
  add:
    - {PodTemplate: worker, template.spec.mounts: [a]}
    - {Notebook.kubeflow.org: lab, annotations: {backup: b}, mounts: [c]}
  bound: [a, b, c, d]
  claims: {a: held, b: held, c: held, d: orphan}
