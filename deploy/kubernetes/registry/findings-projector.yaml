apiVersion: apps/v1
kind: Deployment
metadata:
  name: findings-projector
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: findings-projector}
  template:
    metadata:
      labels: {app.kubernetes.io/name: findings-projector}
    spec:
      automountServiceAccountToken: false
      containers:
        - name: findings-projector
          image: asset-registry/findings-projector
          args: [run]
          env:
            - name: FINDINGS_DATABASE_URL
              valueFrom: {configMapKeyRef: {name: database-urls, key: findings-app}}
            - {name: PGPASSFILE, value: /secrets/pgpass}
            - {name: PGSSLROOTCERT, value: /secrets/database-ca.crt}
            - {name: FINDINGS_FEED_ADDR, value: "graph-service:7400"}
            - {name: FINDINGS_TLS_CA, value: /secrets/ca.crt}
            - {name: FINDINGS_KEY_FILE, value: /secrets/projector.key}
            - {name: FINDINGS_HTTP_ADDR, value: ":7481"}
            - {name: FINDINGS_HTTP_PLAINTEXT, value: "true"}
          ports:
            - {name: http, containerPort: 7481}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {cpu: "1", memory: 512Mi}
          volumeMounts:
            - {name: secrets, mountPath: /secrets, readOnly: true}
      volumes:
        - name: secrets
          projected:
            defaultMode: 0440
            sources:
              - secret: {name: findings-app}
              - configMap: {name: registry-ca}
              - configMap: {name: database-ca}
