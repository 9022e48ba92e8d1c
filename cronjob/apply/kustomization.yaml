# Carries out the cleanup in the namespaces that opted in. Read docs/safety.md first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../dry-run
  - ../chart/roles/clean

replacements:
  - source: {kind: ClusterRoleBinding, name: stranded-scan, fieldPath: subjects}
    targets:
      - select: {kind: ClusterRoleBinding, name: stranded-clean}
        fieldPaths: [subjects]
        options: {create: true}

patches:
  - target: {kind: CronJob, name: stranded}
    patch: |
      - {op: add, path: /spec/jobTemplate/spec/template/spec/containers/0/args/1, value: --apply}
# Each kind under `platforms:` that has `revert: true` needs a rule like this.
#  - target: {kind: ClusterRole, name: stranded-clean}
#    patch: |
#      - op: add
#        path: /rules/-
#        value: {apiGroups: [labs.example.com], resources: [labs], verbs: [get, patch]}
