apiVersion: apps/v1
kind: Deployment
metadata:
  name: pantograph
spec:
  # The autoscaler sets the number of replicas, and kustomization.yaml the selector.
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Longer than server.drain_delay, limits.queue_timeout and limits.processing_timeout together.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: pantograph
      containers:
        - name: pantograph
          image: pantograph
          envFrom:
            - configMapRef:
                name: pantograph
            # For keys, such as PANTOGRAPH_AUTH__API_KEYS.
            - secretRef:
                name: pantograph
                optional: true
          ports:
            - name: http
              containerPort: 8080
            - name: metrics
              containerPort: 9090
          # Half of the memory limit is the budget for jobs.
          resources:
            requests:
              cpu: "2"
              memory: 2Gi
            limits:
              memory: 2Gi
          startupProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 3
            failureThreshold: 2
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 10
            timeoutSeconds: 3
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
