apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: pantograph
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: pantograph
