apiVersion: apps/v1
kind: Deployment
metadata:
  name: trodden-beat
spec:
  # One is enough; a second would only queue each job twice.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/name: trodden
      app.kubernetes.io/component: beat
  template:
    metadata:
      labels:
        app.kubernetes.io/name: trodden
        app.kubernetes.io/component: beat
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: beat
          image: trodden
          args: [hub, beat]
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
            requests: {cpu: 50m, memory: 192Mi}
            limits: {cpu: 500m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 64Mi}
