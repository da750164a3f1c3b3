version: v2
modules:
  - path: proto
lint:
  use: [STANDARD, COMMENTS]
  ignore_only:
    # Every write answers with the same WriteResponse.
    RPC_REQUEST_RESPONSE_UNIQUE: [proto/assetregistry/v1/index_service.proto]
    RPC_RESPONSE_STANDARD_NAME: [proto/assetregistry/v1/index_service.proto]
breaking:
  use: [FILE]
