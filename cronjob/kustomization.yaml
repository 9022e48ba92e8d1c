# The report-only install. Its settings are in base/, which dry-run/ and apply/ share:
# kustomize lets no folder build on one above it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - base
