# Who owns a StatefulSet's count, and what goes back with it.

- name: an ElasticsearchAutoscaler owns the count
  add:
    - {Elasticsearch.elasticsearch.k8s.elastic.co: logs, spec.nodeSets: [{name: hot, count: 2}]}
    - {StatefulSet: logs-es-hot, owner: Elasticsearch.elasticsearch.k8s.elastic.co logs, replicas: 2, ready: [0]}
    - &new {Member: logs-es-hot-1, created: T-1h, unschedulable: "0/1 nodes are available: 1 Insufficient cpu."}
    - {ElasticsearchAutoscaler.autoscaling.k8s.elastic.co: auto, spec: {elasticsearchRef: {name: logs}, policies: [{resources: {nodeCount: {max: 4}}}]}}
  bound: [data-logs-es-hot-3, data-logs-es-hot-4]
  claims: {data-logs-es-hot-3: held, data-logs-es-hot-4: leftover}
  findings: [{details: {revertObstacle: ~ElasticsearchAutoscaler auto & owns the count}}]

- name: so does a ScaledObject for an operator's resource
  add:
    - {postgresql.acid.zalan.do: pg, spec.numberOfInstances: 2}
    - {StatefulSet: pg, replicas: 2, ready: [0]}
    - {<<: *new, Member: pg-1}
    - {ScaledObject.keda.sh: pg, spec.scaleTargetRef: {kind: postgresql, name: pg}}
  findings: [{details: {revertObstacle: ~ScaledObject pg & owns the count}}]

- name: Alertmanager's template goes back with its count, unless more has changed
  steps:
    - add:
        - {Alertmanager.monitoring.coreos.com: main, spec.replicas: 2}
        - &set {StatefulSet: alertmanager-main, owner: Alertmanager.monitoring.coreos.com main, replicas: 2, ready: [0], status.updateRevision: r2}
        - &peer {<<: *new, Member: alertmanager-main-1, revision: r2, "spec.containers[].args": [--cluster.peer=1]}
      findings: [{advice: "~patch Alertmanager & ^(?!.*template)", details: {revertTo: 1, revertObstacle: absent}}]
    - at: 1h
      add: [{<<: *set, requests: {cpu: "64"}}, {<<: *peer, requests: {cpu: "64"}}]
      findings: [{details: {revertObstacle: ~template changed}}]
    - at: 2h
      add: [{<<: *set, spec.template.spec.volumes: &secret [{name: a, secret: {secretName: typo}}]}, {<<: *peer, spec.volumes: *secret}]
      findings: [{details: {revertObstacle: ~template changed}}]
