# For `promtool test rules`. The clock starts at 0.
rule_files: [../../reports/alerts.yaml]
evaluation_interval: 5m

tests:
  - name: a stuck scale-out, from the scan that finds it to the one that does not
    interval: 5m
    input_series:
      - series: >-
          stranded_finding_since_timestamp_seconds{job="stranded", namespace="db", name="pg",
          rule="stuck-scale-out", severity="critical", kind="StatefulSet", cause="storage"}
        values: _x4 300x5 stale
      - series: stranded_finding_since_timestamp_seconds{job="stranded", rule="stuck-resize"}
        values: 0x12
    alert_rule_test:
      - {alertname: StrandedScaleOutStuck, eval_time: 15m}
      - alertname: StrandedScaleOutStuck
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: stranded, namespace: db, name: pg, rule: stuck-scale-out,
                         severity: critical, kind: StatefulSet, cause: storage}
            exp_annotations:
              summary: StatefulSet db/pg cannot scale out
              description: It has been stuck for 15m 0s (storage). The report has the advice.
      - {alertname: StrandedScaleOutStuck, eval_time: 50m}

  - name: what one run with -n left behind stops alerting after an hour
    interval: 5m
    input_series:
      - series: >-
          stranded_finding_since_timestamp_seconds{job="stranded", scope="db", namespace="db",
          name="pg", rule="stuck-scale-out", severity="warning", kind="StatefulSet", cause="quota"}
        values: 0x30
      - {series: 'stranded_scan_timestamp_seconds{job="stranded", scope="db"}', values: 0x30}
      - {series: 'stranded_scan_complete{job="stranded", scope="db"}', values: 0x30}
      - {series: 'stranded_webhook_failed{job="stranded", scope="db"}', values: 1x30}
    promql_expr_test:
      - expr: count(ALERTS{scope="db", alertstate="firing"})
        eval_time: 1h
        exp_samples: [{value: 3}]
      - expr: count(ALERTS{scope="db"})
        eval_time: 65m

  - name: orphan storage grows from nothing at 30h, and then stays
    interval: 5m
    input_series:
      # Prometheus gives its target's namespace to a series that has none.
      - series: stranded_scan_complete{job="stranded", namespace="monitoring"}
        values: 1x399 0x2 1x300
      - series: stranded_volume_bytes{job="stranded", namespace="ml", state="orphan", class="other"}
        values: _x360 42949672960x39 stale _x2 42949672960x300
      - series: stranded_volume_bytes{job="stranded", namespace="db", state="leftover", class="statefulset"}
        values: _x360 21474836480x39 stale _x2 21474836480x300
    alert_rule_test:
      - {alertname: StrandedStorageGrowing, eval_time: 30h30m}
      - &growing
        alertname: StrandedStorageGrowing
        eval_time: 31h
        exp_alerts:
          - exp_labels: {job: stranded, severity: warning}
            exp_annotations:
              summary: Orphan storage is growing
              description: >-
                Orphans and leftovers take 60GiB more than a day ago.
                `stranded clean` shows what a cleanup would do.
      # One incomplete scan does not end it.
      - {<<: *growing, eval_time: 33h25m}
      - {alertname: StrandedStorageGrowing, eval_time: 55h}

  - name: neither little growth, nor growth in use, nor the end of incomplete scans is an alarm
    interval: 5m
    input_series:
      - series: stranded_scan_complete{job="stranded"}
        values: 1x359
      - series: stranded_volume_bytes{job="stranded", namespace="ml", state="orphan", class="other"}
        values: 1e12+1e8x359
      - series: stranded_volume_bytes{job="stranded", namespace="ml", state="in-use", class="other"}
        values: 0+1e10x359
      - series: stranded_scan_complete{job="mended"}
        values: 0x119 1x239
      - series: stranded_volume_bytes{job="mended", namespace="ml", state="orphan", class="other"}
        values: _x120 1e12x239
    alert_rule_test:
      - {alertname: StrandedStorageGrowing, eval_time: 29h}

  - name: one incomplete scan or failed delivery passes, and two in a row do not
    interval: 5m
    input_series:
      - {series: 'stranded_scan_complete{job="stranded"}', values: 0x2 1x2 0x5 1x2}
      - {series: 'stranded_webhook_failed{job="stranded"}', values: 1x2 0x2 1x5 0x2}
    alert_rule_test:
      - {alertname: StrandedScanIncomplete, eval_time: 10m}
      - alertname: StrandedScanIncomplete
        eval_time: 50m
        exp_alerts:
          - exp_labels: {job: stranded, severity: warning}
            exp_annotations:
              summary: Scans are incomplete, so nothing is cleaned
              description: The Job's log names the lists that failed, and `stranded doctor` says why.
      - {alertname: StrandedScanIncomplete, eval_time: 60m}
      - {alertname: StrandedWebhookFailing, eval_time: 10m}
      - alertname: StrandedWebhookFailing
        eval_time: 50m
        exp_alerts:
          - exp_labels: {job: stranded, severity: warning}
            exp_annotations:
              summary: The webhook does not take stranded's messages
              description: Findings and warnings of deletion are not delivered. The Job's log says why.
      - {alertname: StrandedWebhookFailing, eval_time: 60m}

  - name: the job stops at 2h; an old run with -n is no alarm before that
    interval: 5m
    input_series:
      - {series: 'stranded_scan_timestamp_seconds{job="stranded"}', values: 0+300x24 7200x24}
      - {series: 'stranded_scan_timestamp_seconds{job="stranded", scope="ml"}', values: 0x49}
    alert_rule_test:
      - {alertname: StrandedNotRunning, eval_time: 3h}
      - alertname: StrandedNotRunning
        eval_time: 3h5m
        exp_alerts:
          - exp_labels: {job: stranded, severity: warning}
            exp_annotations:
              summary: stranded has stopped running
              description: >-
                The last scan that reached the Pushgateway was 1h 5m 0s ago.
                See the CronJob and the log of its last Job.
      - {alertname: StrandedMetricsAbsent, eval_time: 4h}

  - name: the metrics vanish at 10m, and come back at 90m
    interval: 5m
    input_series:
      - {series: 'stranded_scan_timestamp_seconds{job="stranded"}', values: 0x1 stale _x15 5400}
    alert_rule_test:
      - {alertname: StrandedMetricsAbsent, eval_time: 30m}
      - alertname: StrandedMetricsAbsent
        eval_time: 70m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: There are no metrics from stranded
              description: See the CronJob, notify.pushgateway, and whether the Pushgateway is scraped.
      - {alertname: StrandedMetricsAbsent, eval_time: 90m}

  - name: a kind that cannot be searched for an hour
    interval: 5m
    input_series:
      - {series: 'stranded_unsearched_kinds{job="stranded"}', values: 2x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="StrandedKindsUnsearched", alertstate="firing"})', eval_time: 55m}
      - expr: count(ALERTS{alertname="StrandedKindsUnsearched", alertstate="firing"})
        eval_time: 65m
        exp_samples: [{value: 1}]
