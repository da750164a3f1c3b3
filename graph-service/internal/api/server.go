// Package api serves the registry over gRPC, and over REST through the same
// interceptors. A handler converts, makes one call to the store, and converts back.
package api

import (
	"context"
	"log/slog"
	"runtime/debug"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"

	"github.com/asset-registry/asset-registry/graph-service/internal/auth"
	"github.com/asset-registry/asset-registry/graph-service/internal/store"
	pb "github.com/asset-registry/asset-registry/proto/assetregistry/v1"
)

const (
	// maxRequestBytes bounds one message, and one JSON body.
	maxRequestBytes = 16 << 20
	// readTimeout turns a database that does not answer into 503.
	readTimeout = 30 * time.Second
)

// A Server implements the three services.
type Server struct {
	pb.UnimplementedAssetServiceServer
	pb.UnimplementedIndexServiceServer
	pb.UnimplementedFeedServiceServer

	store     *store.Store
	verifier  *auth.Verifier
	log       *slog.Logger
	health    *health.Server
	documents *gate
	exports   *gate
}

// New returns a server on st that trusts the callers verifier accepts.
func New(st *store.Store, verifier *auth.Verifier, log *slog.Logger) *Server {
	return &Server{
		store: st, verifier: verifier, log: log, health: health.NewServer(),
		documents: newGate("documents", 2, 32), exports: newGate("exports", 4, 32),
	}
}

// grpcServer returns a server with every service, behind the interceptors.
func (s *Server) grpcServer(options ...grpc.ServerOption) *grpc.Server {
	server := grpc.NewServer(append(options,
		grpc.ChainUnaryInterceptor(s.interceptUnary),
		grpc.ChainStreamInterceptor(s.interceptStream),
		grpc.ForceServerCodecV2(newCodec()),
		// Somewhat larger messages get our own error; beyond that, gRPC's has the same status.
		grpc.MaxRecvMsgSize(2*maxRequestBytes),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second}),
	)...)
	pb.RegisterAssetServiceServer(server, s)
	pb.RegisterIndexServiceServer(server, s)
	pb.RegisterFeedServiceServer(server, s)
	grpc_health_v1.RegisterHealthServer(server, s.health)
	reflection.Register(server)
	for name := range server.GetServiceInfo() {
		s.health.SetServingStatus(name, grpc_health_v1.HealthCheckResponse_SERVING)
	}
	return server
}

func (s *Server) interceptUnary(ctx context.Context, req any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (resp any, err error) {
	err = s.intercept(ctx, info.FullMethod, func(ctx context.Context) (err error) {
		if err = checkMessage(req); err == nil {
			resp, err = handler(ctx, req)
		}
		return err
	})
	return resp, err
}

func (s *Server) interceptStream(srv any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	return s.intercept(stream.Context(), info.FullMethod, func(ctx context.Context) error {
		return handler(srv, &checkedStream{stream, ctx})
	})
}

// intercept admits a call, runs it, and gives its error the contract's form.
func (s *Server) intercept(ctx context.Context, method string, call func(context.Context) error) (err error) {
	if isPublic(method) {
		return call(ctx)
	}
	defer func() {
		if p := recover(); p != nil {
			err = &panicError{p, debug.Stack()}
		}
		err = s.toStatus(ctx, method, err)
	}()
	who, err := s.admitGRPC(ctx, method)
	if err != nil {
		return err
	}
	return call(context.WithValue(ctx, callerKey{}, who))
}

type checkedStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s *checkedStream) Context() context.Context { return s.ctx }

func (s *checkedStream) RecvMsg(m any) error {
	if err := s.ServerStream.RecvMsg(m); err != nil {
		return err
	}
	return checkMessage(m)
}
