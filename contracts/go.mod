module github.com/asset-registry/asset-registry/contracts

go 1.26.0
