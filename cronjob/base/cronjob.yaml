apiVersion: batch/v1
kind: CronJob
metadata:
  name: stranded
spec:
  schedule: "*/15 * * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 900
  successfulJobsHistoryLimit: 3
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      # The program retries its own reads; for all else the next run is the retry.
      backoffLimit: 0
      activeDeadlineSeconds: 840
      template:
        spec:
          serviceAccountName: stranded
          restartPolicy: Never
          # The Job's deadline would delete the pod, and its log with it. This one ends it first.
          activeDeadlineSeconds: 756
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            fsGroup: 65532
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: stranded
              image: stranded
              args:
                - scan
                - --config=/etc/stranded/policy.yaml
                - --db=/data/stranded.db
                - --report-dir=/data/reports
              # docs/performance.md has the reasons.
              resources:
                requests: {cpu: 100m, memory: 64Mi}
                limits: {cpu: "1", memory: 256Mi}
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
          volumes:
            - name: data
              persistentVolumeClaim: {claimName: stranded}
            # On disk: pages pass through it, and would count against the memory limit.
            - name: tmp
              emptyDir: {sizeLimit: 4Gi}
            - name: policy
              configMap: {name: stranded}
            - name: webhook
              secret: {secretName: stranded-webhook, optional: true}
            - name: credentials
              secret: {secretName: stranded-credentials, optional: true}
