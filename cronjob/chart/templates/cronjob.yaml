apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "stranded.metadata" . | nindent 2 }}
spec:
  schedule: {{ .Values.schedule | quote }}
  {{- with .Values.timeZone }}
  timeZone: {{ . | quote }}
  {{- end }}
  {{- if .Values.suspend }}
  suspend: true
  {{- end }}
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: {{ .Values.startingDeadlineSeconds | toJson }}
  successfulJobsHistoryLimit: 3
  failedJobsHistoryLimit: 3
  jobTemplate:
    metadata:
      labels:
        {{- include "stranded.labels" . | nindent 8 }}
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: {{ .Values.activeDeadlineSeconds | toJson }}
      template:
        metadata:
          labels:
            {{- merge (include "stranded.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 12 }}
          {{- with .Values.podAnnotations }}
          annotations:
            {{- toYaml . | nindent 12 }}
          {{- end }}
        spec:
          serviceAccountName: {{ .Release.Name | quote }}
          restartPolicy: Never
          {{- /* The Job's deadline would delete the pod, and its log with it. */}}
          activeDeadlineSeconds: {{ div (mul .Values.activeDeadlineSeconds 9) 10 }}
          enableServiceLinks: false
          securityContext:
            {{- toYaml .Values.podSecurityContext | nindent 12 }}
          {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
          {{- with get $.Values $key }}
          {{ $key }}: {{ toJson . }}
          {{- end }}
          {{- end }}
          containers:
            - name: stranded
              image: {{ include "stranded.image" . | quote }}
              imagePullPolicy: {{ .Values.image.pullPolicy }}
              args:
                - {{ eq .Values.mode "report" | ternary "scan" "clean" }}
                {{- if eq .Values.mode "apply" }}
                - --apply
                {{- end }}
                - --config=/etc/stranded/policy.yaml
                - --db=/data/stranded.db
                - --report-dir=/data/reports
                {{- range .Values.extraArgs }}
                - {{ . | quote }}
                {{- end }}
              {{- with .Values.env }}
              env:
                {{- toYaml . | nindent 16 }}
              {{- end }}
              resources:
                {{- toYaml .Values.resources | nindent 16 }}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              terminationMessagePolicy: FallbackToLogsOnError
              volumeMounts:
                - {name: data, mountPath: /data}
                - {name: tmp, mountPath: /tmp}
                - {name: policy, mountPath: /etc/stranded, readOnly: true}
                - {name: webhook, mountPath: /etc/stranded-webhook, readOnly: true}
                - {name: credentials, mountPath: /etc/stranded-credentials, readOnly: true}
                {{- with .Values.extraVolumeMounts }}
                {{- toYaml . | nindent 16 }}
                {{- end }}
          volumes:
            - name: data
              persistentVolumeClaim:
                claimName: {{ .Values.storage.existingClaim | default .Release.Name | quote }}
            - name: tmp
              emptyDir: {sizeLimit: 4Gi}
            - name: policy
              configMap:
                name: {{ .Release.Name | quote }}
            - name: webhook
              secret:
                secretName: {{ .Values.webhookSecret | quote }}
                optional: true
            - name: credentials
              secret:
                secretName: {{ .Values.credentialsSecret | default "stranded-credentials" | quote }}
                optional: true
            {{- with .Values.extraVolumes }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
