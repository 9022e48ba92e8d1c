namespaces: {include: ["*"], exclude: []}
clean: {namespaces: []}
volumes:
  minAge: 15m
  grace: 14d
  neverBoundGrace: 1h
  maxGap: 26h
  notice: 3d
  quarantine: 7d
  archive: never
  dormantAfter: never
  delete: [workspace]
  purgeRetained: false
  pricePerGiBMonth: {}
scaleOuts: {stuckAfter: 15m, revert: true, revertDeployments: false, revertTimeout: 10m}
snapshots: {reportAfter: 90d}
resizes: {stuckAfter: 15m, revert: false}
limits: {volumes: 20, storage: 1Ti, reverts: 3}
policies: []
rules: {disable: []}
jupyterhub: []
search: {ignore: []}
history: {keep: 90d, maxSize: 1Gi}
notify: {}
platforms: []
