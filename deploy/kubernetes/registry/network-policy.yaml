# Rules without `to` name only a port, since the address differs for each site.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: only-dns-and-postgres
spec:
  podSelector:
    matchExpressions:
      - key: app.kubernetes.io/name
        operator: In
        values: [graph-service, graph-migrate, findings-projector, findings-migrate]
  policyTypes: [Ingress, Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53}, {port: 5432}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: graph-service
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: graph-service}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: findings-projector}
        - namespaceSelector:
            matchLabels: {asset-registry/client: "true"}
      ports: [{port: 7400}, {port: 7480}]
  # For the keys of OIDC issuers.
  egress:
    - ports: [{port: 443}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: findings-projector
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: findings-projector}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {asset-registry/client: "true"}
      ports: [{port: 7481}]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: graph-service}
      ports: [{port: 7400}]
