apiVersion: backstage.io/v1alpha1
kind: Component
metadata:
  name: checkout-web
  title: Checkout
  description: The hosted page where shoppers pay
spec:
  type: service
  lifecycle: production
  owner: group:storefront
---
apiVersion: backstage.io/v1alpha1
kind: Component
metadata:
  name: payments-api
  title: Payments API
  description: Authorises, captures and refunds card payments
spec:
  type: service
  lifecycle: production
  owner: group:payments
---
apiVersion: backstage.io/v1alpha1
kind: Component
metadata:
  name: ledger
  title: Ledger
  description: Double-entry record of merchant balances
spec:
  type: service
  lifecycle: production
  owner: group:treasury
---
apiVersion: backstage.io/v1alpha1
kind: Component
metadata:
  name: fraud-scoring
  title: Fraud scoring
  description: Scores each payment before it is authorised
spec:
  type: service
  lifecycle: production
  owner: group:risk
---
apiVersion: backstage.io/v1alpha1
kind: Component
metadata:
  name: payouts
  title: Payouts
  description: Pays merchants their balance each banking day
spec:
  type: service
  lifecycle: production
  owner: group:treasury
  dependsOn: [component:ledger]
---
apiVersion: backstage.io/v1alpha1
kind: Component
metadata:
  name: merchant-reports
  title: Merchant reports
  description: Monthly statements; not yet owned or rated
spec:
  type: service
  lifecycle: production
  dependsOn: [component:ledger]
