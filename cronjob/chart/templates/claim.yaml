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
{{- end }}
