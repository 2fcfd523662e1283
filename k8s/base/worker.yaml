apiVersion: apps/v1
kind: Deployment
metadata:
  name: trodden-worker
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: trodden
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels:
        app.kubernetes.io/name: trodden
        app.kubernetes.io/component: worker
    spec:
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: trodden
          args: [hub, worker, --concurrency, "2"]
          envFrom:
            - configMapRef: {name: trodden}
            - secretRef: {name: trodden}
          # It stops a rollout whose pods cannot reach the stores. No liveness probe: a restart would not mend those.
          readinessProbe:
            exec:
              command:
                - python
                - -c
                - |
                  import os, psycopg, redis
                  psycopg.connect(os.environ["TRODDEN_HUB_DATABASE"]).close()
                  redis.from_url(os.environ["TRODDEN_HUB_REDIS"]).ping()
            periodSeconds: 30
            timeoutSeconds: 15
          resources:
            requests: {cpu: 250m, memory: 384Mi}
            limits: {cpu: "2", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 256Mi}
