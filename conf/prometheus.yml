# Add the job and the rule file to your own Prometheus configuration.
rule_files:
  - alerts.yml

scrape_configs:
  - job_name: darkflame-ugc
    scrape_interval: 15s
    static_configs:
      - targets: ["127.0.0.1:2008"]
    # With metrics_token set:
    # authorization:
    #   credentials: <the token>
