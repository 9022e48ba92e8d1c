{{/* The name label also protects the claim from being cleaned up. */}}
{{- define "stranded.labels" -}}
{{- $own := dict "app.kubernetes.io/name" "stranded" "app.kubernetes.io/instance" .Release.Name "app.kubernetes.io/managed-by" .Release.Service -}}
{{ merge $own (.Values.commonLabels | default dict) | toYaml }}
{{- end }}

{{- define "stranded.metadata" -}}
name: {{ .Release.Name | quote }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "stranded.labels" . | nindent 2 }}
{{- end }}
