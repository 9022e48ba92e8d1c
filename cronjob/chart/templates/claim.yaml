{{- if not .Values.storage.existingClaim }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "stranded.metadata" . | nindent 2 }}
  annotations:
    {{- /* The history cannot be made again. */}}
    {{- merge (dict "helm.sh/resource-policy" "keep") (.Values.storage.annotations | default dict) | toYaml | nindent 4 }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.storage.className }}
  storageClassName: {{ . | quote }}
  {{- end }}
  resources:
    requests:
      storage: {{ .Values.storage.size | quote }}
---
{{- /* A class that waits for a pod would leave the claim Pending, and helm --wait with it. A Job cannot be changed, so its name follows its pod. */}}
{{- $pod := include "stranded.bindingPod" . }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ printf "%s-bind-%s" (trunc 50 .Release.Name) (sha256sum $pod | trunc 6) | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "stranded.labels" . | nindent 4 }}
spec:
  backoffLimit: 0
  template:
    {{- $pod | nindent 4 }}
{{- end }}
