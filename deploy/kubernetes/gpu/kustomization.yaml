# One NVIDIA GPU for each pod, through NVIDIA's device plugin.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
patches:
  - path: deployment.yaml
  - path: autoscaler.yaml
configMapGenerator:
  - name: pantograph
    behavior: merge
    literals:
      # A pod without a working GPU fails its probes, and is restarted.
      - PANTOGRAPH_SERVER__DEVICE=gpu
