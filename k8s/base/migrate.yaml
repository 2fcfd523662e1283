apiVersion: batch/v1
kind: Job
metadata:
  name: trodden-migrate
spec:
  # A Job cannot be changed, so it makes way for that of the next release.
  ttlSecondsAfterFinished: 60
  backoffLimit: 6
  template:
    metadata:
      labels:
        app.kubernetes.io/name: trodden
        app.kubernetes.io/component: migrate
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: migrate
          image: trodden
          args: [hub, migrate]
          envFrom:
            - configMapRef: {name: trodden}
            - secretRef: {name: trodden}
          resources:
            requests: {cpu: 100m, memory: 192Mi}
            limits: {cpu: "1", memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 64Mi}
