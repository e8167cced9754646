groups:
  - name: darkflame-ugc
    rules:
      - alert: UgcServerDown
        expr: up{job="darkflame-ugc"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The UGC server does not answer, and clients that try to download are logged out.
      - alert: UgcDatabaseUnreachable
        expr: darkflame_ugc_database_up == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The UGC server cannot reach the game database. Stored files are still served.
      - alert: UgcWorkHeld
        expr: darkflame_ugc_work_held == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: A full disk or an unreadable client holds jobs back. The console and the log say which.
      - alert: UgcWorkStalled
        expr: darkflame_ugc_work_stalled == 1
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: Work is due and does not move. Look at the log, the database and the disk.
      - alert: UgcQueueStuck
        expr: >-
          sum by (instance) (darkflame_ugc_items{job="darkflame-ugc",state="pending"}) > 0
          and on (instance) changes(darkflame_server_ugc_made_total[30m]) == 0
          and on (instance) darkflame_ugc_paused == 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Items are waiting and none is being made. With queue_on_property_save that can be normal.
      - alert: UgcManyFailures
        expr: increase(darkflame_server_ugc_failed_total{job="darkflame-ugc"}[1h]) > 20
        labels: { severity: warning }
        annotations:
          summary: Many attempts failed within an hour. The console lists the reasons.
