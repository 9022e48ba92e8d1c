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

{{- define "stranded.image" -}}
{{ .Values.image.repository }}{{ with .Values.image.digest }}@{{ . }}{{ else }}:{{ .Values.image.tag | default .Chart.AppVersion }}{{ end }}
{{- end }}

{{/* The pod of the Job that binds the claim. */}}
{{- define "stranded.bindingPod" -}}
metadata:
  labels:
    {{- merge (dict "app.kubernetes.io/name" "stranded") (.Values.podLabels | default dict) | toYaml | nindent 4 }}
  annotations: {{ .Values.podAnnotations | default dict | toJson }}
spec:
  restartPolicy: Never
  serviceAccountName: {{ .Release.Name | quote }}
  automountServiceAccountToken: false
  securityContext: {{ toJson .Values.podSecurityContext }}
  {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
  {{- with get $.Values $key }}
  {{ $key }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  containers:
    - name: stranded
      image: {{ include "stranded.image" . | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      args: [--version]
      resources: {{ toJson .Values.resources }}
      securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
      volumeMounts: [{name: data, mountPath: /data}]
  volumes:
    - name: data
      persistentVolumeClaim: {claimName: {{ .Release.Name | quote }}}
{{- end }}
