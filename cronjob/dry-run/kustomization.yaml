# Adds the plan for a cleanup to each report. It can still only read.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
patches:
  - target: {kind: CronJob, name: stranded}
    patch: |
      - {op: replace, path: /spec/jobTemplate/spec/template/spec/containers/0/args/0, value: clean}
