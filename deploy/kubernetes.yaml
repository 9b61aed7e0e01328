# Three nodes on a PostgreSQL of yours. See docs/deployment.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: callwright
spec:
  replicas: 3
  selector:
    matchLabels: { app: callwright }
  strategy:
    # A stopping pod leaves the Service, and gets its calls' callbacks from one that is ready.
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    metadata:
      labels: { app: callwright }
    spec:
      # A call may last an hour, and a pod stops as soon as its last has ended. Keep this 60 s above
      # CALLWRIGHT_DRAIN_SECONDS, so that any call that is left gets a goodbye, and not a kill.
      terminationGracePeriodSeconds: 3720
      # It would set CALLWRIGHT_PORT and the like.
      enableServiceLinks: false
      automountServiceAccountToken: false
      containers:
        - name: gateway
          # Build it from the Dockerfile, and push it to your registry.
          image: registry.example.com/callwright:0.1.0
          ports: [{ name: http, containerPort: 8080 }]
          envFrom: [{ secretRef: { name: callwright } }]
          env:
            - { name: CALLWRIGHT_DRAIN_SECONDS, value: "3660" }
            - { name: POD_IP, valueFrom: { fieldRef: { fieldPath: status.podIP } } }
            - { name: CALLWRIGHT_NODE_URL, value: "http://$(POD_IP):8080" }
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
          securityContext:
            runAsUser: 1000
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
---
apiVersion: v1
kind: Service
metadata:
  name: callwright
spec:
  selector: { app: callwright }
  ports: [{ name: http, port: 80, targetPort: http }]
