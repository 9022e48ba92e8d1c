# Helm reads no file outside its chart, so the kustomizations come here for the role.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - role.yaml
