// Package api serves the registry over gRPC, and over REST through the same
// interceptor. A handler converts, makes one call to the store, and converts back.
package api

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection"

	"github.com/asset-registry/asset-registry/graph-service/internal/admit"
	"github.com/asset-registry/asset-registry/graph-service/internal/auth"
	"github.com/asset-registry/asset-registry/graph-service/internal/expiry"
	"github.com/asset-registry/asset-registry/graph-service/internal/store"
	"github.com/asset-registry/asset-registry/internal/platform/observe"
	"github.com/asset-registry/asset-registry/internal/proof"
	pb "github.com/asset-registry/asset-registry/proto/assetregistry/v1"
)

// maxRequestBytes bounds one message, and one JSON body.
const maxRequestBytes = 16 << 20

// A Server implements the six services.
type Server struct {
	pb.UnimplementedAssetServiceServer
	pb.UnimplementedIndexServiceServer
	pb.UnimplementedRecordServiceServer
	pb.UnimplementedProofServiceServer
	pb.UnimplementedFeedServiceServer
	pb.UnimplementedCallerServiceServer

	store    *store.Store
	sweeper  *expiry.Sweeper
	verifier *auth.Verifier
	signer   *proof.Signer // nil if there is no checkpoint key
	log      *slog.Logger

	limits       Limits
	memory, disk *admit.Pool

	tracing  *observe.Tracing
	calls    callMetrics
	health   *health.Server
	asking   singleflight.Group // for the database's status
	failing  atomic.Bool        // the last such question failed
	draining atomic.Bool
}

// New returns a server on st that trusts the callers verifier accepts.
func New(st *store.Store, sweeper *expiry.Sweeper, verifier *auth.Verifier, signer *proof.Signer, log *slog.Logger, tracing *observe.Tracing, limits Limits) *Server {
	return &Server{
		store: st, sweeper: sweeper, verifier: verifier, signer: signer, log: log, tracing: tracing, calls: newCallMetrics(), health: health.NewServer(),
		limits: limits, memory: newMemoryPool(limits.Memory), disk: newDiskPool(limits.Disk),
	}
}

// grpcServer returns a server with every service. A request costs factor times its size in memory.
func (s *Server) grpcServer(finish func(context.Context, *outcome) error, factor int64, options ...grpc.ServerOption) *grpc.Server {
	server := grpc.NewServer(append(options,
		s.tracing.ServerOption(),
		// This holds for health and reflection. The others read through an [exchange].
		grpc.MaxRecvMsgSize(freeBytes),
		// Workers keep the stacks they have grown, and fixed windows need no pings to size them.
		grpc.NumStreamWorkers(64), grpc.StaticStreamWindowSize(1<<20), grpc.StaticConnWindowSize(16<<20),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second}),
	)...)
	guarded := interceptor{s, server, finish, factor}
	pb.RegisterAssetServiceServer(guarded, s)
	pb.RegisterIndexServiceServer(guarded, s)
	pb.RegisterRecordServiceServer(guarded, s)
	pb.RegisterProofServiceServer(guarded, s)
	pb.RegisterFeedServiceServer(guarded, s)
	pb.RegisterCallerServiceServer(guarded, s)
	// Health and reflection reveal no data, and need no token.
	checks := &healthService{HealthServer: s.health, server: s}
	grpc_health_v1.RegisterHealthServer(server, checks)
	reflection.Register(server)
	checks.services = append(slices.Collect(maps.Keys(server.GetServiceInfo())), "")
	return server
}

// An interceptor stands before every call to the services that are registered through
// it. Unlike gRPC's own unary interceptors, it runs before the request is read.
type interceptor struct {
	*Server
	registrar grpc.ServiceRegistrar
	finish    func(context.Context, *outcome) error // returns the call's answer
	factor    int64
}

func (s interceptor) RegisterService(plain *grpc.ServiceDesc, implementation any) {
	service, prefix := *plain, "/"+plain.ServiceName+"/"
	service.Methods, service.Streams = slices.Clone(plain.Methods), slices.Clone(plain.Streams)
	for i, m := range plain.Methods {
		service.Methods[i].Handler = s.unary(prefix+m.MethodName, m.Handler)
	}
	for i, m := range plain.Streams {
		service.Streams[i].Handler = s.stream(prefix+m.StreamName, m.Handler)
	}
	s.registrar.RegisterService(&service, implementation)
}

func (s interceptor) unary(method string, handler grpc.MethodHandler) grpc.MethodHandler {
	cost := func(size int64) int64 { return requestCost(method, size, s.factor) }
	return func(srv any, ctx context.Context, _ func(any) error, next grpc.UnaryServerInterceptor) (resp any, err error) {
		err = s.intercept(ctx, method, func(x *exchange) (err error) {
			x.cost = cost
			resp, err = handler(srv, x.ctx, x.RecvMsg, next)
			return err
		})
		return resp, err
	}
}

// A stream's messages are small, or are only passed on to a file. Up to streamBytes they
// all cost the same, so an upload waits its turn once.
func streamCost(size int64) int64 { return max(streamBytes, 2*size) }

func (s interceptor) stream(method string, handler grpc.StreamHandler) grpc.StreamHandler {
	return func(srv any, stream grpc.ServerStream) error {
		return s.intercept(stream.Context(), method, func(x *exchange) error {
			x.ServerStream, x.cost = stream, streamCost
			return handler(srv, x)
		})
	}
}

// intercept admits a call, runs it, and gives its error the contract's form.
func (s interceptor) intercept(ctx context.Context, method string, call func(*exchange) error) (err error) {
	o := &outcome{transport: viaGRPC, method: method, start: time.Now()}
	ctx = observe.WithRequestID(ctx, metadata.ValueFromIncomingContext(ctx, observe.RequestIDHeader))
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
		o.cause, o.answer = s.toStatus(ctx, method, err)
		err = s.finish(ctx, o)
	}()
	who, err := s.admitGRPC(ctx, method)
	if err != nil {
		return err
	}
	defer who.memory.Release()
	raw := grpc.ServerTransportStreamFromContext(ctx).(rawStream)
	return call(&exchange{server: s.Server, ctx: context.WithValue(ctx, callerKey{}, who), raw: raw, pace: pace{timeout: s.limits.StallTimeout}})
}
