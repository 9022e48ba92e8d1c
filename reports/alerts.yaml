# Prometheus rules for the metrics that stranded pushes, with a scan every 15 minutes.
# Scrape the Pushgateway with `honor_labels: true`, or `namespace` will be the Pushgateway's own.
# A run with -n pushes a group of its own, labelled `scope`, which stays until it is deleted there;
# so the rules pass over such a group once it is an hour old.
groups:
  - name: stranded
    rules:
      # A scan reports this only once scaleOuts.stuckAfter has passed. The severity is the finding's.
      - alert: StrandedScaleOutStuck
        expr: |
          time() - stranded_finding_since_timestamp_seconds{rule="stuck-scale-out"}
          unless ignoring (namespace, rule, severity, kind, name, cause)
            time() - stranded_scan_timestamp_seconds{scope!=""} > 3600
        annotations:
          summary: StatefulSet {{ $labels.namespace }}/{{ $labels.name }} cannot scale out
          description: >-
            It has been stuck for {{ $value | humanizeDuration }} ({{ $labels.cause }}).
            The report has the advice.

      # Zero when nothing is stranded. Absent during an incomplete scan, whose total is too low.
      - record: stranded:orphan_bytes:sum
        expr: |
          (
            sum without (namespace, state, class) (stranded_volume_bytes{state=~"orphan|leftover"})
            or 0 * max without (namespace) (stranded_scan_complete)
          )
          and max without (namespace) (stranded_scan_complete) == 1

      - alert: StrandedStorageGrowing
        expr: |
          last_over_time(stranded:orphan_bytes:sum[1h])
            - max_over_time(stranded:orphan_bytes:sum[1d] offset 1d) > 50 * 2^30
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: Orphan storage is growing
          description: >-
            Orphans and leftovers take {{ $value | humanize1024 }}B more than a day ago.
            `stranded clean` shows what a cleanup would do.

      # 20 minutes are two scans in a row.
      - alert: StrandedScanIncomplete
        expr: stranded_scan_complete == 0 unless time() - stranded_scan_timestamp_seconds{scope!=""} > 3600
        for: 20m
        labels:
          severity: warning
        annotations:
          summary: Scans are incomplete, so nothing is cleaned
          description: The Job's log names the lists that failed, and `stranded doctor` says why.

      - alert: StrandedKindsUnsearched
        expr: stranded_unsearched_kinds > 0 unless time() - stranded_scan_timestamp_seconds{scope!=""} > 3600
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: stranded cannot search some custom resources, so it deletes nothing unattended
          description: The report's notes name the kinds, and `stranded doctor --rbac scan` prints the rules.

      - alert: StrandedNotRunning
        expr: time() - max without (scope) (stranded_scan_timestamp_seconds) > 3600
        labels:
          severity: warning
        annotations:
          summary: stranded has stopped running
          description: >-
            The last scan that reached the Pushgateway was {{ $value | humanizeDuration }} ago.
            See the CronJob and the log of its last Job.

      # A Pushgateway forgets everything when it restarts, until the next push.
      - alert: StrandedMetricsAbsent
        expr: absent(stranded_scan_timestamp_seconds)
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: There are no metrics from stranded
          description: See the CronJob, notify.pushgateway, and whether the Pushgateway is scraped.

      - alert: StrandedWebhookFailing
        expr: stranded_webhook_failed == 1 unless time() - stranded_scan_timestamp_seconds{scope!=""} > 3600
        for: 20m
        labels:
          severity: warning
        annotations:
          summary: The webhook does not take stranded's messages
          description: Findings and warnings of deletion are not delivered. The Job's log says why.
