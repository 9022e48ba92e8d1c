# The mode apply, with the rights that volumes.archive needs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../apply
  - ../chart/roles/archive

replacements:
  - source: {kind: ClusterRoleBinding, name: stranded-scan, fieldPath: subjects}
    targets:
      - select: {kind: ClusterRoleBinding, name: stranded-archive}
        fieldPaths: [subjects]
        options: {create: true}
