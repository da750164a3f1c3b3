module github.com/asset-registry/asset-registry/graph-service

go 1.26.0

require (
	github.com/asset-registry/asset-registry/contracts v0.0.0
	github.com/asset-registry/asset-registry/internal v0.0.0
	github.com/asset-registry/asset-registry/proto v0.0.0
)

require (
	github.com/distribution/reference v0.6.0 // indirect
	github.com/go-jose/go-jose/v4 v4.1.9 // indirect
	github.com/go-json-experiment/json v1.27.2 // indirect
	github.com/hashicorp/golang-lru/v2 v2.0.7 // indirect
	github.com/opencontainers/go-digest v1.0.0 // indirect
	github.com/package-url/packageurl-go v0.1.7 // indirect
	golang.org/x/text v0.44.0 // indirect
)

replace github.com/asset-registry/asset-registry/contracts => ../contracts

replace github.com/asset-registry/asset-registry/proto => ../proto

replace github.com/asset-registry/asset-registry/internal => ../internal
