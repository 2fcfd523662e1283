apiVersion: apps/v1
kind: Deployment
metadata:
  name: trodden-browsers
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: trodden
      app.kubernetes.io/component: browsers
  template:
    metadata:
      labels:
        app.kubernetes.io/name: trodden
        app.kubernetes.io/component: browsers
    spec:
      # Long enough for a check and its second look.
      terminationGracePeriodSeconds: 300
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: browsers
          image: trodden-browsers
          args: [hub, worker, --browsers, --concurrency, "2"]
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
            requests: {cpu: "1", memory: 2Gi}
            limits: {cpu: "2", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 2Gi}
