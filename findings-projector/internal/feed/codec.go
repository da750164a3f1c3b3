package feed

import (
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
)

// A witnessCodec serves one call, and remembers a body that would not decode.
// gRPC reports that as Internal, like a server's bug, which is worth a retry.
type witnessCodec struct {
	encoding.CodecV2
	failure error
}

func newWitnessCodec() *witnessCodec {
	return &witnessCodec{CodecV2: encoding.GetCodecV2(proto.Name)}
}

func (c *witnessCodec) Unmarshal(data mem.BufferSlice, v any) error {
	c.failure = c.CodecV2.Unmarshal(data, v)
	return c.failure
}
