apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "stranded.metadata" . | nindent 2 }}
data:
  policy.yaml: |
    {{- .Values.policy | default dict | toYaml | nindent 4 }}
