package stack

import (
	"context"
	_ "embed"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/asset-registry/asset-registry/assetctl/internal/client"
	pb "github.com/asset-registry/asset-registry/proto/assetregistry/v1"
)

// example is a made-up payments company, as the body of POST /graph/assets.
//
//go:embed example.json
var example []byte

// exampleAsset is the one that the welcome suggests looking at.
const exampleAsset = "service:payments-api"

// recordExample records the example unless the tenant has any history, so a restart
// appends nothing and restores nothing. It reports whether exampleAsset exists.
func (s *stack) recordExample(ctx context.Context) (bool, error) {
	if s.Empty {
		return false, nil
	}
	c, err := client.Dial(client.Config{Addr: s.env["ASSETCTL_ADDR"], Token: s.env["ASSETCTL_TOKEN"]})
	if err != nil {
		return false, err
	}
	defer c.Close()
	history, err := c.ListHistory(ctx, &pb.ListHistoryRequest{Limit: 1})
	if err != nil {
		return false, err
	}
	if len(history.GetEvents()) > 0 {
		_, err := c.GetAsset(ctx, &pb.GetAssetRequest{AssetId: exampleAsset})
		return err == nil, nil
	}
	var request pb.RecordAssetsRequest
	if err := protojson.Unmarshal(example, &request); err != nil {
		return false, err
	}
	_, err = c.RecordAssets(ctx, &request)
	return err == nil, err
}
