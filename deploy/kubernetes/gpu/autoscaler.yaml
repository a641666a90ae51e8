apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: pantograph
spec:
  maxReplicas: 4
  metrics:
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          averageUtilization: 70
    # A busy GPU does not show as CPU use. This needs an adapter for custom metrics, such as prometheus-adapter.
    - type: Pods
      pods:
        metric:
          name: pantograph_queue_depth
        target:
          type: AverageValue
          averageValue: "64"
