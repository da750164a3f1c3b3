module github.com/asset-registry/asset-registry/tests

go 1.26.0

require (
	github.com/asset-registry/asset-registry/contracts v0.0.0
	github.com/asset-registry/asset-registry/internal v0.0.0
	github.com/asset-registry/asset-registry/proto v0.0.0
)

require (
	github.com/go-jose/go-jose/v4 v4.1.9 // indirect
	github.com/google/go-cmp v0.7.0 // indirect
	github.com/jackc/pgpassfile v1.0.0 // indirect
	github.com/jackc/pgservicefile v0.0.0-20240606120523-5a60cdf6a761 // indirect
	github.com/jackc/pgx/v5 v5.13.0 // indirect
	golang.org/x/net v0.62.0 // indirect
	golang.org/x/sys v0.50.0 // indirect
	golang.org/x/text v0.44.0 // indirect
	google.golang.org/genproto/googleapis/rpc v0.0.0-20261110000943-09e21b237f2c // indirect
	google.golang.org/grpc v1.85.0 // indirect
	google.golang.org/protobuf v1.36.12 // indirect
)

replace github.com/asset-registry/asset-registry/contracts => ../contracts

replace github.com/asset-registry/asset-registry/proto => ../proto

replace github.com/asset-registry/asset-registry/internal => ../internal
