{{/* The name label also protects the claim from being cleaned up. */}}
{{- define "stranded.labels" -}}
app.kubernetes.io/name: stranded
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "stranded.metadata" -}}
name: {{ .Release.Name | quote }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "stranded.labels" . | nindent 2 }}
{{- end }}
