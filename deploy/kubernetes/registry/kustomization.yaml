# The registry. Set the images and database URLs here or in an overlay, and
# create the Secrets and ConfigMaps that docs/deploy.md lists.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: asset-registry

resources:
  - namespace.yaml
  - graph-service.yaml
  - findings-projector.yaml
  - migrations.yaml
  - network-policy.yaml

components:
  - ../restricted

images:
  - {name: asset-registry/graph-service, newName: registry.example/asset-registry/graph-service, newTag: 1.0.0}
  - {name: asset-registry/findings-projector, newName: registry.example/asset-registry/findings-projector, newTag: 1.0.0}

# No passwords here: each pod reads its own from a file.
configMapGenerator:
  - name: database-urls
    literals:
      - graph-app=postgres://graph_app@graph-db/graph?sslmode=verify-full
      - graph-owner=postgres://graph_owner@graph-db/graph?sslmode=verify-full
      - findings-app=postgres://findings_app@findings-db/findings?sslmode=verify-full
      - findings-owner=postgres://findings_owner@findings-db/findings?sslmode=verify-full
