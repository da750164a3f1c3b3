# What the OpenAPI generator cannot read from the .proto files and http.yaml.
openapiOptions:
  file:
    - file: assetregistry/v1/asset_service.proto
      option:
        info:
          title: Asset Registry
          version: asset-registry.v1
          description: >-
            A token that grants several tenants picks one with the header X-Tenant-Id. An error is
            {"code", "message", "violations": [{"field", "description"}], "metadata": {}}.
        securityDefinitions:
          security:
            bearer:
              type: TYPE_API_KEY
              in: IN_HEADER
              name: Authorization
              description: Bearer <JWT>
        security:
          - securityRequirement:
              bearer: {}
  method:
    - method: assetregistry.v1.AssetService.ExportAssets
      option:
        produces: [application/x-ndjson, application/json]
        responses:
          "200":
            description: The export itself.
            schema: {jsonSchema: {type: [STRING], format: binary}}
            headers:
              X-Content-SHA256: {type: string, description: The SHA-256 of the body.}
              X-Asset-Count: {type: integer, description: The number of assets in the body.}
              X-Log-Sequence: {type: integer, description: The sequence of the last event reflected.}
              X-Log-Chain-Hash: {type: string, description: That event's chain hash.}
    - method: assetregistry.v1.IndexService.IndexDocument
      option:
        consumes: [application/octet-stream]
        description: >-
          The schema below is that of the gRPC stream, which the generator cannot leave out. Over REST, send the
          document's own bytes, and each field of v1IndexOptions as a query parameter.
