apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "stranded.metadata" . | nindent 2 }}
{{- if dig "create" true (.Values.rbac | default dict) }}
{{- range $purpose := eq .Values.mode "apply" | ternary (list "scan" "clean") (list "scan") }}
{{- $name := printf "%s:%s:%s" $.Release.Namespace $.Release.Name $purpose | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "stranded.labels" $ | nindent 4 }}
rules:
  {{- (printf "roles/%s/role.yaml" $purpose | $.Files.Get | fromYaml).rules | toYaml | nindent 2 }}
  {{- range $.Values.platformResources }}
  {{- if or (eq $purpose "scan") .revert }}
  - apiGroups: [{{ .group | quote }}]
    resources: [{{ .resource | quote }}]
    verbs: [{{ eq $purpose "scan" | ternary "list" "get, patch" }}]
  {{- end }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "stranded.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - kind: ServiceAccount
    name: {{ $.Release.Name | quote }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
{{- end }}
