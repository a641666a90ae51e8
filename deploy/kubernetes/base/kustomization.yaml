apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
  - autoscaler.yaml
labels:
  - pairs:
      app.kubernetes.io/name: pantograph
    includeSelectors: true
configMapGenerator:
  - name: pantograph
    literals:
      - PANTOGRAPH_LOG__FORMAT=json
      - PANTOGRAPH_SERVER__METRICS_LISTEN=0.0.0.0:9090
      # Requests still arrive after SIGTERM, until every node and ingress has dropped the pod's address.
      - PANTOGRAPH_SERVER__DRAIN_DELAY=10s
