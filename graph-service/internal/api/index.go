package api

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"google.golang.org/grpc"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/graph-service/internal/registry"
	"github.com/asset-registry/asset-registry/graph-service/internal/sources"
	pb "github.com/asset-registry/asset-registry/proto/assetregistry/v1"
)

type indexStream = grpc.ClientStreamingServer[pb.IndexDocumentRequest, pb.WriteResponse]

// IndexDocument records the assets in a document. The upload is spooled first, so
// that a slow sender keeps no other document waiting.
func (s *Server) IndexDocument(stream indexStream) error {
	var body spool
	defer body.close()
	options, err := receiveDocument(stream, &body)
	if err != nil {
		return err
	}
	if err := s.documents.enter(stream.Context()); err != nil {
		return err
	}
	defer s.documents.leave()
	resp, err := s.index(stream.Context(), options, &body)
	if err != nil {
		return err
	}
	return stream.SendAndClose(resp)
}

func receiveDocument(stream indexStream, body *spool) (*pb.IndexOptions, error) {
	var options *pb.IndexOptions
	for first := true; ; first = false {
		piece, err := stream.Recv()
		switch {
		case errors.Is(err, io.EOF):
			return options, nil
		case err != nil:
			return nil, err
		case first:
			options = piece.GetOptions()
			if err := callerOf(stream.Context()).mayWriteAs(options.GetSource()); err != nil {
				return nil, err
			}
		case piece.GetOptions() != nil:
			return nil, invalid("options", "may be set in the first message only")
		}
		if body.size+int64(len(piece.GetChunk())) > sources.MaxBytes {
			return nil, tooLarge("document", sources.MaxBytes)
		}
		if _, err := body.Write(piece.GetChunk()); err != nil {
			return nil, err
		}
	}
}

func (s *Server) index(ctx context.Context, options *pb.IndexOptions, body *spool) (*pb.WriteResponse, error) {
	data, err := body.read(0, body.size)
	if err != nil {
		return nil, err
	}
	// A faulty document is reported together with any faulty option.
	var faults contracts.Violations
	document, err := sources.Read(data, sources.Options{
		Mode: contracts.NormalizeKey(options.GetMode()), Format: options.GetFormat(), Scope: options.GetScope(), Subject: options.GetSubject(), Environment: options.GetEnvironment(),
		Tenant: callerOf(ctx).tenant,
	})
	if refusal, ok := errors.AsType[*contracts.Error](err); ok && len(refusal.Violations) > 0 && refusal.Code == contracts.CodeValidationFailed {
		document, faults = &sources.Document{}, refusal.Violations
	} else if err != nil {
		return nil, err
	}
	who := callerOf(ctx)
	observation := registry.Request{
		Source: cmp.Or(options.GetSource(), document.Source), Scope: options.GetScope(), Mode: cmp.Or(options.GetMode(), document.Mode),
		ObservedAt: optionalTime("observedAt", options.GetObservedAt(), &faults),
		DryRun:     options.GetDryRun(), AllowMassRemoval: options.GetAllowMassRemoval(), Assets: document.Assets,
	}.Check(who.tenant, time.Now(), &faults)
	if err := faults.Err(); err != nil {
		return nil, err
	}

	for _, sbom := range document.SBOMs {
		observation.SBOMs = append(observation.SBOMs, registry.NewSBOM(who.tenant, sbom))
	}
	document.SBOMs = nil // or they would stay in memory beside their copies

	result, err := s.store.Record(ctx, observation, who.ActorRef)
	if err != nil {
		return nil, err
	}
	fromStore := result.Warnings
	result.Warnings = nil
	result.Warn(append(document.Warnings, fromStore...)...)
	resp := writeResponse(result)
	resp.Format, resp.Skipped = document.Format, map[string]int32{}
	for kind, n := range document.Skipped {
		resp.Skipped[kind] = int32(n)
	}
	return resp, nil
}
