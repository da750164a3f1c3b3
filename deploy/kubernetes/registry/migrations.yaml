# Only these pods hold the passwords of the schemas' owners.
apiVersion: batch/v1
kind: Job
metadata:
  name: graph-migrate
spec:
  backoffLimit: 6
  ttlSecondsAfterFinished: 600
  podFailurePolicy:
    rules:
      - action: FailJob
        onExitCodes: {operator: In, values: [2, 3]}
  template:
    metadata:
      labels: {app.kubernetes.io/name: graph-migrate}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: migrate
          image: asset-registry/graph-service
          args: [migrate]
          env:
            - name: GRAPH_DATABASE_URL
              valueFrom: {configMapKeyRef: {name: database-urls, key: graph-owner}}
            - {name: PGPASSFILE, value: /secrets/pgpass}
            - {name: PGSSLROOTCERT, value: /secrets/database-ca.crt}
          resources:
            requests: {cpu: 50m, memory: 32Mi}
            limits: {cpu: 500m, memory: 128Mi}
          volumeMounts:
            - {name: secrets, mountPath: /secrets, readOnly: true}
      volumes:
        - name: secrets
          projected:
            defaultMode: 0440
            sources:
              - secret: {name: graph-owner}
              - configMap: {name: database-ca}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: findings-migrate
spec:
  backoffLimit: 6
  ttlSecondsAfterFinished: 600
  podFailurePolicy:
    rules:
      - action: FailJob
        onExitCodes: {operator: In, values: [2, 3]}
  template:
    metadata:
      labels: {app.kubernetes.io/name: findings-migrate}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: migrate
          image: asset-registry/findings-projector
          args: [migrate]
          env:
            - name: FINDINGS_DATABASE_URL
              valueFrom: {configMapKeyRef: {name: database-urls, key: findings-owner}}
            - {name: PGPASSFILE, value: /secrets/pgpass}
            - {name: PGSSLROOTCERT, value: /secrets/database-ca.crt}
          resources:
            requests: {cpu: 50m, memory: 32Mi}
            limits: {cpu: 500m, memory: 128Mi}
          volumeMounts:
            - {name: secrets, mountPath: /secrets, readOnly: true}
      volumes:
        - name: secrets
          projected:
            defaultMode: 0440
            sources:
              - secret: {name: findings-owner}
              - configMap: {name: database-ca}
