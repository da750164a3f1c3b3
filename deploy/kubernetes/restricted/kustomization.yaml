# Gives every workload the settings of the restricted Pod Security level, and a read-only root.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - target: {kind: "Deployment|Job"}
    patch: |
      - op: add
        path: /spec/template/spec/securityContext
        value:
          runAsNonRoot: true
          runAsUser: 65532
          runAsGroup: 65532
          fsGroup: 65532
          seccompProfile: {type: RuntimeDefault}
      - op: add
        path: /spec/template/spec/containers/0/securityContext
        value:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
      # A Service named findings-db or graph-service would add FINDINGS_* or GRAPH_* variables.
      - op: add
        path: /spec/template/spec/enableServiceLinks
        value: false
  - target: {kind: "CronJob"}
    patch: |
      - op: add
        path: /spec/jobTemplate/spec/template/spec/securityContext
        value:
          runAsNonRoot: true
          runAsUser: 65532
          runAsGroup: 65532
          fsGroup: 65532
          seccompProfile: {type: RuntimeDefault}
      - op: add
        path: /spec/jobTemplate/spec/template/spec/containers/0/securityContext
        value:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
      # A Service named findings-db or graph-service would add FINDINGS_* or GRAPH_* variables.
      - op: add
        path: /spec/jobTemplate/spec/template/spec/enableServiceLinks
        value: false
