# Alerts on lagtop's verdicts. The verdicts have hysteresis of their own, so they need no `for`.
# Test with: promtool test rules prometheus-rules.test.yml
groups:
  - name: lagtop
    rules:
      # A group without a verdict has no severity. It has not recovered, so its last one stands for an
      # hour, unless the group is gone. Status and cause are not labels of the alert: if they were, each
      # change of cause would resolve one page and raise another.
      - alert: KafkaConsumerGroupFailing
        expr: last_over_time(lagtop_group_severity[1h]) == 2 and ignoring (status, severity) lagtop_group_status
        labels:
          severity: critical
        annotations: &verdict
          summary: >-
            {{ $labels.group }} on {{ $labels.cluster }} is
            {{ with printf "lagtop_group_status{cluster=%q,group=%q}" $labels.cluster $labels.group | query }}{{ first . | label "status" }}{{ end }}
            {{- with printf "lagtop_group_cause{cluster=%q,group=%q}" $labels.cluster $labels.group | query }}: {{ first . | label "cause" }}{{ end }}

      - alert: KafkaConsumerGroupDegraded
        expr: last_over_time(lagtop_group_severity[1h]) == 1 and ignoring (status, severity) lagtop_group_status
        labels:
          severity: warning
        annotations: *verdict

      - alert: KafkaConsumerGroupAboutToLoseData
        expr: lagtop_group_loss_in_seconds < 3600 unless ignoring (status, severity) lagtop_group_status{status="INACTIVE"}
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: Retention deletes records that {{ $labels.group }} has not read in {{ humanizeDuration $value }}

      - alert: KafkaConsumerGroupUnknown
        expr: max without (status, severity) (lagtop_group_status{severity="unknown"})
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: lagtop has no verdict for {{ $labels.group }} on {{ $labels.cluster }}

      - alert: KafkaClusterUnreadable
        expr: lagtop_cluster_up == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: lagtop cannot read {{ $labels.cluster }}, so its consumers are not watched

      - alert: KafkaProbeFailing
        expr: lagtop_probe_broker_sick == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: Broker {{ $labels.broker }} of {{ $labels.cluster }} fails the end-to-end probe

      - alert: LagtopAbsent
        expr: absent(lagtop_build_info)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No lagtop is being scraped

      - alert: LagtopNotificationsDropped
        expr: increase(lagtop_notifications_dropped_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: lagtop gave up on a notification; its log says which
