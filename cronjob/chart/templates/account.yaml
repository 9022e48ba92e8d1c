apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "stranded.metadata" . | nindent 2 }}
{{- if dig "create" true (.Values.rbac | default dict) }}
{{- $purposes := eq .Values.mode "apply" | ternary (list "scan" "clean") (list "scan") }}
{{- $policy := .Values.policy | default dict }}
{{- $archives := dig "snapshots" false (.Values.rbac | default dict) }}
{{- range prepend ($policy.policies | default list) $policy }}
{{- $archives = or $archives (not (has (toString ((.volumes | default dict).archive | default "never")) (list "never" "0s"))) }}
{{- end }}
{{- range $purpose := and $archives (eq .Values.mode "apply") | ternary (append $purposes "archive") $purposes }}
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
  {{- with and (eq $purpose "scan") (dig "extraRules" list ($.Values.rbac | default dict)) }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
  {{- range $.Values.platformResources }}
  {{- if or (eq $purpose "scan") (and (eq $purpose "clean") .revert) }}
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
