apiVersion: apps/v1
kind: Deployment
metadata:
  name: pantograph
spec:
  # There may be no spare GPU for an extra pod.
  strategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
  template:
    spec:
      tolerations:
        - key: nvidia.com/gpu
          operator: Exists
          effect: NoSchedule
      containers:
        - name: pantograph
          resources:
            requests:
              cpu: "4"
              memory: 8Gi
            limits:
              memory: 8Gi
              nvidia.com/gpu: "1"
          volumeMounts:
            - name: kernel-cache
              mountPath: /var/cache/pantograph
      volumes:
        - name: kernel-cache
          emptyDir:
            sizeLimit: 1Gi
