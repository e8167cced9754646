# For `promtool test rules`: the alert for stalled work fires for a lasting stall only.
rule_files: [../conf/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - series: darkflame_ugc_work_stalled{job="darkflame-ugc"}
        values: 0 1 0 1 1 1 1 0
    alert_rule_test:
      - { eval_time: 1m, alertname: UgcWorkStalled }
      - eval_time: 6m
        alertname: UgcWorkStalled
        exp_alerts:
          - exp_labels: { job: darkflame-ugc, severity: warning }
            exp_annotations:
              summary: Work is due and does not move. Look at the log, the database and the disk.
      - { eval_time: 7m, alertname: UgcWorkStalled }
