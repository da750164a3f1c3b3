// Package store keeps the registry in PostgreSQL: one write path that appends to
// the log under its head lock, and reads that each see one moment.
//
// A refusal is a [*contracts.Error]. [postgres.Outage] tells which other errors a
// retry may cure.
package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/asset-registry/asset-registry/internal/platform/postgres"
)

const schema = "graph"

//go:embed migrations/*.sql
var migrationFiles embed.FS

func migrations() fs.FS {
	files, _ := fs.Sub(migrationFiles, "migrations") // fails only for an invalid path
	return files
}

// redactable are the columns that hold text which a redaction removes.
var redactable = []string{
	"asset_registry_events.payload_json", "packages.package_json", "absence_times.source", "absence_times.scope",
	"assets.payload_json", "assets.claims_json", "assets.claimants", "assets.inherited_json", "assets.environment", "assets.runs",
	"asset_registry_events.detail_json", "records.body_json", "records.reason", "assets.team",
	"claim_ages.scope", "origins.scope", "last_reports.scope",
	"index_entries.team", "index_entries.name", "index_entries.words", "index_entries.terms", "index_counts.team", "index_counts.traits_json", "index_changes.topic",
	"index_losses.words", "index_losses.terms",
}

// Migrate brings the database's graph schema up to date.
func Migrate(ctx context.Context, url string) error {
	return postgres.Migrate(ctx, url, schema, migrations(), redactable...)
}

// Options tunes a [Store].
type Options struct {
	SeenInterval time.Duration // how long an unchanged asset goes without an event
	QueueSize    int           // how many of a tenant's writes may wait
	Log          *slog.Logger  // needed to serve
	BroadFrom    int           // how many lookups of assets or lists it takes to consider scanning the tenant; 0 for 100
	AnyServer    bool          // a standby will do, as it does for Verify
}

// A Store is safe for concurrent use, also by several processes on one database.
type Store struct {
	options Options
	// Each kind of work has connections of its own, so that none can starve another.
	readers  lane // for reads that cost no more than their answer
	scanners lane // for those that can grow with the tenant
	feed     *pgxpool.Pool
	writer   *pgxpool.Pool
	monitor  *pgxpool.Pool // so that a busy store does not look like a dead one

	queue   *queue
	evictor *postgres.Evictor // of a frozen holder of the head lock
	head    *headWatch
	marker  *marker
	decided decisionCache
	known   knownPackages
	indexer *indexer

	appended atomic.Int64

	stop    context.CancelFunc
	workers sync.WaitGroup
}

// Open returns a store that connects when it is first used.
func Open(ctx context.Context, url string, options Options) (*Store, error) {
	servers := postgres.PrimaryOnly
	if options.AnyServer {
		servers = postgres.AnyServer
	}
	var pools []*pgxpool.Pool
	for _, connections := range []int32{6, 4, 3, 1, 1, 1} {
		pool, err := postgres.Open(ctx, url, connections, servers)
		if err != nil {
			return nil, err // the URL is at fault, so this is the first
		}
		pools = append(pools, pool)
	}
	marker := newMarker(pools[5])
	s := &Store{
		options: options, readers: newLane(pools[0], marker), scanners: newLane(pools[1], marker), feed: pools[2], writer: pools[3], monitor: pools[4],
		queue: newQueue(options.QueueSize), head: newHeadWatch(), marker: marker, known: knownPackages{}, indexer: newIndexer(),
		evictor: &postgres.Evictor{Lock: holdsHeadLock, Patience: 15 * time.Second, Log: options.Log},
	}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.workers.Go(func() { s.commitLoop(ctx) })
	s.workers.Go(func() { s.pollHead(ctx) })
	s.workers.Go(func() { s.markLoop(ctx) })
	if !options.AnyServer {
		s.workers.Go(func() { s.indexLoop(ctx) })
	}
	return s, nil
}

// Close stops the store. Call it once no request is under way.
func (s *Store) Close() {
	s.stop()
	s.workers.Wait()
	for _, pool := range []*pgxpool.Pool{s.readers.Pool, s.scanners.Pool, s.feed, s.writer, s.monitor, s.marker.pool} {
		pool.Close()
	}
}

// CheckSchema reports whether the database is reachable and migrated.
func (s *Store) CheckSchema(ctx context.Context) error {
	return postgres.CheckSchema(ctx, s.readers.Pool, schema, migrations())
}

// ActorSecret returns the key from which actor references are derived.
func (s *Store) ActorSecret(ctx context.Context) (secret []byte, err error) {
	if err := s.readers.QueryRow(ctx, `SELECT secret FROM graph.actor_secret`).Scan(&secret); err != nil {
		return nil, fmt.Errorf("read the actor secret: %w", err)
	}
	return secret, nil
}
