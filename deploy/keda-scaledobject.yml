# Scales a consumer on how far behind it is in time, which means the same at any rate of traffic.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: billing
spec:
  scaleTargetRef:
    name: billing
  minReplicaCount: 1
  maxReplicaCount: 12 # at most the topic's partitions: further members stay idle
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # Each step costs a rebalance, and delay falls only some time after members are added.
        scaleUp:
          policies: [{type: Pods, value: 2, periodSeconds: 120}]
        scaleDown:
          stabilizationWindowSeconds: 600
          policies: [{type: Pods, value: 1, periodSeconds: 300}]
  triggers:
    - type: prometheus
      metricType: Value # seconds behind are not shared out among the replicas
      metadata:
        serverAddress: http://prometheus.monitoring.svc:9090
        threshold: "60"
        # More members do not cure these causes, so under them the query reports the threshold, which holds
        # the count where it is.
        query: >-
          max(60 * lagtop_group_cause{cluster="prod", group="billing",
          cause=~"hot_partition|stuck_partition|stuck_member|open_transaction|rebalance_loop|broker"})
          or max(lagtop_group_lag_seconds{cluster="prod", group="billing"})
        ignoreNullValues: "false" # an unknown delay is not 0
