# Replicas behind a Service. They need a Secret named tilewright; see ../replicas.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tilewright
spec:
  replicas: 2
  selector:
    matchLabels: { app: tilewright }
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    metadata:
      labels: { app: tilewright }
    spec:
      automountServiceAccountToken: false
      # The shutdown delay, 25 s for requests in flight, and a margin.
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: tilewright }
      containers:
        - name: tilewright
          # Build it from the Dockerfile, and push it to your registry.
          image: registry.example.org/tilewright:0.1.0
          args: [serve]
          env:
            - name: TILEWRIGHT_INPUTS
              valueFrom:
                secretKeyRef: { name: tilewright, key: database-url }
            - name: TILEWRIGHT_STATE
              valueFrom:
                secretKeyRef: { name: tilewright, key: database-url }
            - name: TILEWRIGHT_WRITE_TOKEN
              valueFrom:
                secretKeyRef: { name: tilewright, key: write-token, optional: true }
            - name: TILEWRIGHT_PUBLIC_URL
              value: https://tiles.example.org
            - name: TILEWRIGHT_CORS
              value: https://maps.example.org
            - name: TILEWRIGHT_SHUTDOWN_DELAY
              value: 5s
          ports:
            - { name: http, containerPort: 3000 }
          readinessProbe:
            httpGet: { path: /_/ready, port: http }
            periodSeconds: 2
          livenessProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
          resources:
            requests: { cpu: '1', memory: 1Gi }
            # The number of workers follows the CPU limit.
            limits: { cpu: '2', memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: tilewright
spec:
  selector: { app: tilewright }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tilewright
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: tilewright }
