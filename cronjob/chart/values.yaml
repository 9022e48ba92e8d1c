# report: scan only. dry-run: also plan the cleanup. apply: carry it out; only this one may write.
mode: report

image:
  # Name the one that you pushed.
  repository: stranded
  # By default the chart's appVersion.
  tag: ""
  # Such as sha256:0123...; it takes the place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

schedule: "*/15 * * * *"
# For the schedule, such as Europe/Berlin. By default that of the controller manager.
timeZone: ""
suspend: false
startingDeadlineSeconds: 900
activeDeadlineSeconds: 840

# With false, bind your own ClusterRoles to the ServiceAccount, which has the release's name.
rbac:
  create: true
  # The mode apply gets the rights to snapshots if the policy has volumes.archive, or this is true:
  # to delete old snapshots, or to go on serving archives after you have turned that off.
  snapshots: false
  # More rules for the role that scans. `ask doctor --rbac values` prints them.
  extraRules: []

# The configuration file; docs/configuration.md has every key.
policy: {}

# One for each kind under policy.platforms, such as {group: labs.example.com, resource: labs}.
# With `revert: true`, the mode "apply" may also get and patch it.
platformResources: []

# The Secret, if there is one, whose key "url" appears as /etc/stranded-webhook/url.
webhookSecret: stranded-webhook

# The Secret, if there is one, whose keys appear as files in /etc/stranded-credentials.
credentialsSecret: stranded-credentials

# More flags, such as --report-keep=30.
extraArgs: []
# Environment variables, such as HTTPS_PROXY, as in a pod.
env: []
# As in a pod; for a private certificate authority, say.
extraVolumes: []
extraVolumeMounts: []

storage:
  size: 2Gi
  # By default the cluster's default class.
  className: ""
  # A claim of your own instead. Label it app.kubernetes.io/name=stranded.
  existingClaim: ""
  annotations: {}

resources:
  requests: {cpu: 100m, memory: 64Mi}
  limits: {cpu: "1", memory: 256Mi}

# Where the cluster assigns the IDs, as OpenShift does, set the three to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}

# On every object. They cannot replace the chart's own labels.
commonLabels: {}
podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
