# The ledger pod reports only its config digest. Nobody has scanned fraud-scoring.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Pod
    metadata:
      name: checkout-web-68f06d7334-k7x2p
      namespace: payments
      labels: {app.kubernetes.io/name: checkout-web, pod-template-hash: "68f06d7334"}
      ownerReferences:
        - {apiVersion: apps/v1, kind: ReplicaSet, name: checkout-web-68f06d7334, controller: true}
    spec:
      nodeName: node-fra-01
      containers:
        - {name: app, image: "registry.example.com/payments/checkout-web:5.3.0"}
    status:
      phase: Running
      containerStatuses:
        - name: app
          imageID: registry.example.com/payments/checkout-web@sha256:ab0008f67afd9a07cc25ae824296286518f1011e8a6b7d7dee069006b0c597d6
          state: {running: {}}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: checkout-web-68f06d7334-m4q9z
      namespace: payments
      labels: {app.kubernetes.io/name: checkout-web, pod-template-hash: "68f06d7334"}
      ownerReferences:
        - {apiVersion: apps/v1, kind: ReplicaSet, name: checkout-web-68f06d7334, controller: true}
    spec:
      nodeName: node-fra-02
      containers:
        - {name: app, image: "registry.example.com/payments/checkout-web:5.3.0"}
    status:
      phase: Running
      containerStatuses:
        - name: app
          imageID: registry.example.com/payments/checkout-web@sha256:ab0008f67afd9a07cc25ae824296286518f1011e8a6b7d7dee069006b0c597d6
          state: {running: {}}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: payments-api-fcc5b27b4f-k7x2p
      namespace: payments
      labels: {app.kubernetes.io/name: payments-api, pod-template-hash: "fcc5b27b4f"}
      ownerReferences:
        - {apiVersion: apps/v1, kind: ReplicaSet, name: payments-api-fcc5b27b4f, controller: true}
    spec:
      nodeName: node-fra-01
      containers:
        - {name: app, image: "registry.example.com/payments/payments-api:2.14.1"}
    status:
      phase: Running
      containerStatuses:
        - name: app
          imageID: registry.example.com/payments/payments-api@sha256:682a1c47a1d34030b53d929d93f628b8e80e292b915f8c0e8d8fb51b3b7be968
          state: {running: {}}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: payments-api-fcc5b27b4f-m4q9z
      namespace: payments
      labels: {app.kubernetes.io/name: payments-api, pod-template-hash: "fcc5b27b4f"}
      ownerReferences:
        - {apiVersion: apps/v1, kind: ReplicaSet, name: payments-api-fcc5b27b4f, controller: true}
    spec:
      nodeName: node-fra-02
      containers:
        - {name: app, image: "registry.example.com/payments/payments-api:2.14.1"}
    status:
      phase: Running
      containerStatuses:
        - name: app
          imageID: registry.example.com/payments/payments-api@sha256:682a1c47a1d34030b53d929d93f628b8e80e292b915f8c0e8d8fb51b3b7be968
          state: {running: {}}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: ledger-242f3ee286-k7x2p
      namespace: payments
      labels: {app.kubernetes.io/name: ledger, pod-template-hash: "242f3ee286"}
      ownerReferences:
        - {apiVersion: apps/v1, kind: ReplicaSet, name: ledger-242f3ee286, controller: true}
    spec:
      nodeName: node-fra-02
      containers:
        - {name: app, image: "registry.example.com/payments/ledger:1.9.7"}
    status:
      phase: Running
      containerStatuses:
        - name: app
          imageID: sha256:4c41ffa3046fe8a00de87bb5001cd2fa5643832f9ae6e47887dc2741f200b93f
          state: {running: {}}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: fraud-scoring-44eae6d434-k7x2p
      namespace: payments
      labels: {app.kubernetes.io/name: fraud-scoring, pod-template-hash: "44eae6d434"}
      ownerReferences:
        - {apiVersion: apps/v1, kind: ReplicaSet, name: fraud-scoring-44eae6d434, controller: true}
    spec:
      nodeName: node-fra-01
      containers:
        - {name: app, image: "registry.example.com/payments/fraud-scoring:0.8.3"}
    status:
      phase: Running
      containerStatuses:
        - name: app
          imageID: registry.example.com/payments/fraud-scoring@sha256:c67b3710d84ebc9dfc40a8ed5bf8cb16a6dfe20554e6fe5e2ba41b40d84012da
          state: {running: {}}
