module github.com/asset-registry/asset-registry/tools

go 1.26.0
