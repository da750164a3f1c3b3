package api

import (
	"bytes"
	"fmt"

	"google.golang.org/grpc/encoding"
	protocodec "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/asset-registry/asset-registry/contracts"
	pb "github.com/asset-registry/asset-registry/proto/assetregistry/v1"
)

// gRPC answers a codec's error itself, as Internal and before any interceptor. So
// the codec leaves one of these marks on the message instead, as an unknown field,
// and checkMessage refuses it once the caller is known.
var (
	markUndecodable = mark(1)
	markTooLarge    = mark(2)
	markTooMany     = mark(3)
)

func mark(n uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, protowire.MaxValidNumber, protowire.VarintType), n)
}

type codec struct{ encoding.CodecV2 }

func newCodec() codec { return codec{encoding.GetCodecV2(protocodec.Name)} }

func (c codec) Unmarshal(data mem.BufferSlice, v any) error {
	m, ok := v.(proto.Message)
	switch {
	case !ok:
		return c.CodecV2.Unmarshal(data, v)
	case data.Len() > maxRequestBytes:
		m.ProtoReflect().SetUnknown(markTooLarge)
	case isRecordRequest(m) && data.Len() > maxRecordAssets && countAssets(data.Materialize()) > maxRecordAssets:
		m.ProtoReflect().SetUnknown(markTooMany)
	case c.CodecV2.Unmarshal(data, v) != nil:
		proto.Reset(m)
		m.ProtoReflect().SetUnknown(markUndecodable)
	}
	return nil
}

func isRecordRequest(m proto.Message) bool {
	_, is := m.(*pb.RecordAssetsRequest)
	return is
}

var assetsField = (*pb.RecordAssetsRequest)(nil).ProtoReflect().Descriptor().Fields().ByName("assets").Number()

// countAssets counts the assets of an encoded RecordAssetsRequest.
func countAssets(data []byte) (assets int) {
	for {
		number, _, size := protowire.ConsumeField(data)
		if size < 0 {
			return assets
		}
		if data = data[size:]; number == assetsField {
			assets++
		}
	}
}

// checkMessage refuses a request that could not be decoded, or has fields this
// release does not know: ignoring one could switch a check off.
func checkMessage(v any) error {
	m := v.(proto.Message).ProtoReflect()
	switch {
	case bytes.Equal(m.GetUnknown(), markTooLarge):
		return tooLarge("request", maxRequestBytes)
	case bytes.Equal(m.GetUnknown(), markTooMany):
		return errTooManyAssets()
	case bytes.Equal(m.GetUnknown(), markUndecodable):
		return invalid("body", "is not a valid %s, or holds text that is not UTF-8", m.Descriptor().Name())
	}
	return unknownFields(m).Err()
}

func unknownFields(m protoreflect.Message) (faults contracts.Violations) {
	if unknown := m.GetUnknown(); len(unknown) > 0 {
		number, _, _ := protowire.ConsumeTag(unknown)
		faults.Addf(fmt.Sprintf("#%d", number), "is not a field of %s", m.Descriptor().Name())
	}
	fields := m.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		if field.Message() == nil || field.IsMap() || !m.Has(field) {
			continue
		}
		if !field.IsList() {
			for _, f := range unknownFields(m.Get(field).Message()) {
				faults.Addf(field.JSONName()+"."+f.Field, "%s", f.Description)
			}
			continue
		}
		list := m.Get(field).List()
		for j := range list.Len() {
			for _, f := range unknownFields(list.Get(j).Message()) {
				faults.Addf(fmt.Sprintf("%s[%d].%s", field.JSONName(), j, f.Field), "%s", f.Description)
			}
		}
	}
	return faults
}
