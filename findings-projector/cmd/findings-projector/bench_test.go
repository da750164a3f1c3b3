package main

import (
	"slices"
	"testing"
	"time"
)

func BenchmarkCatchUp(b *testing.B) {
	const events = 100_000
	r := newRig(b)
	r.feed.Grow(events)
	for b.Loop() {
		r.exec("TRUNCATE findings.asset_registry_events, findings.asset_registry_projection_offsets")
		r.exits(0, "run", "--once")
	}
	b.ReportMetric(float64(b.N*events)/b.Elapsed().Seconds(), "events/s")
	if !r.mirrors() {
		b.Fatal("the mirror differs from the log")
	}
}

// BenchmarkLag appends 500 events a second, and times each until a reader sees it.
func BenchmarkLag(b *testing.B) {
	const events, interval = 2000, 2 * time.Millisecond
	r := newRig(b)
	r.feed.Grow(1)
	r.start()
	r.converges()
	var lags []time.Duration
	for b.Loop() {
		appended, base := make(chan time.Time, events), int64(len(r.feed.Events()))
		go func() {
			defer close(appended)
			tick := time.NewTicker(interval)
			defer tick.Stop()
			for range events {
				<-tick.C
				appended <- time.Now()
				r.feed.Grow(1)
			}
		}()
		var seen int64
		for at := range appended {
			for base++; seen < base; {
				r.must(r.db.QueryRow(b.Context(), "SELECT max(sequence) FROM findings.asset_registry_events").Scan(&seen))
			}
			lags = append(lags, time.Since(at))
		}
	}
	slices.Sort(lags)
	b.ReportMetric(lags[len(lags)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(lags[len(lags)*99/100].Seconds()*1000, "p99-ms")
}
