package stack

import (
	"context"
	"net"
	"sync"
	"testing"

	"google.golang.org/grpc"

	pb "github.com/asset-registry/asset-registry/proto/assetregistry/v1"
)

// A FeedFunc answers ReadEvents in place of a registry.
type FeedFunc func(*pb.ReadEventsRequest) (*pb.ReadEventsResponse, error)

// ReadEvents calls f.
func (f FeedFunc) ReadEvents(_ context.Context, req *pb.ReadEventsRequest) (*pb.ReadEventsResponse, error) {
	return f(req)
}

type standIn struct {
	pb.UnsafeFeedServiceServer
	FeedFunc
}

// StartFeed serves a stand-in feed that asks for no token, and returns its
// address. With nil, it is a gRPC server that has no feed.
func StartFeed(t testing.TB, answer FeedFunc) string {
	t.Helper()
	listener, err := net.Listen("tcp", anyLoopbackPort)
	check(t, err)
	server := grpc.NewServer()
	if answer != nil {
		pb.RegisterFeedServiceServer(server, standIn{FeedFunc: answer})
	}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	t.Cleanup(func() {
		server.Stop()
		serving.Wait()
	})
	return listener.Addr().String()
}
