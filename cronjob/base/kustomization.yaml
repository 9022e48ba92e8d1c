apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: stranded

# No image is published: set newName to the one that you pushed.
images:
  - name: stranded
    newName: stranded
    newTag: 0.2.0

resources:
  - namespace.yaml
  - account.yaml
  - ../chart/roles/scan
  - claim.yaml
  - cronjob.yaml

configMapGenerator:
  - name: stranded
    files: [policy.yaml]
    # Each run reads it anew, so a changing name would only leave old copies behind.
    options: {disableNameSuffixHash: true}

# The name label also protects the claim from being cleaned up.
labels:
  - pairs: {app.kubernetes.io/name: stranded}
    includeTemplates: true

# Each kind under `platforms:` in policy.yaml needs a rule like this.
#patches:
#  - target: {kind: ClusterRole, name: stranded-scan}
#    patch: |
#      - op: add
#        path: /rules/-
#        value: {apiGroups: [labs.example.com], resources: [labs], verbs: [list]}
