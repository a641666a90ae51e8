apiVersion: v1
kind: Service
metadata:
  name: pantograph
spec:
  ports:
    - name: http
      port: 80
      targetPort: http
