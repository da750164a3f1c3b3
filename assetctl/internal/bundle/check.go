package bundle

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/asset-registry/asset-registry/contracts"
)

// A lineage is what the events so far say about one asset.
type lineage struct {
	version
	eventHash  string
	occurredAt int64 // µs
	redactedAt int64 // the sequence of its last redaction

	// Of its events in the latest bundle that has any:
	blank, filled int64 // the sequence of one without, and one with a payload that no redaction follows
}

// A checker follows the events of consecutive bundles.
type checker struct {
	midway bool // the start of a lineage may lie in a bundle that is not at hand
	last   Mark
	assets map[string]*lineage

	counts Counts // of the current bundle
	blanks int    // its assets with a blank payload that awaits a redaction
}

func newChecker(first *Bundle) *checker {
	return &checker{midway: first.Number > 1, last: first.After, assets: map[string]*lineage{}}
}

// check verifies b's content, and sets its SHA256.
func (c *checker) check(ctx context.Context, b *Bundle, r io.ReaderAt) (err error) {
	c.counts = Counts{}
	if b.SHA256, err = b.scan(ctx, r, c.add); err != nil {
		return err
	}
	switch {
	case c.blanks > 0:
		return b.refuse("has a blank payload that no redaction follows, at sequence %d", c.firstBlank())
	case c.counts != b.Counts || !c.last.equal(b.Last):
		return b.refuse("has a manifest whose counts or range are not those of its events")
	}
	return nil
}

func (c *checker) add(e *contracts.Event, at place) error {
	if err := e.Check(); err != nil {
		return err
	}
	if err := c.checkOrder(e, at.bundle.Tenant); err != nil {
		return err
	}
	asset := c.assets[e.AssetID]
	if err := c.checkLineage(e, asset); err != nil {
		return err
	}
	if asset == nil {
		asset = &lineage{}
		c.assets[e.AssetID] = asset
	}
	if asset.bundle != at.bundle {
		c.counts.Assets++
		asset.filled = 0 // an earlier file keeps what it had
	}
	c.counts.Events++
	c.last = markOf(e)
	asset.version, asset.eventHash, asset.occurredAt = versionOf(e, at), e.EventHash, e.OccurredAt.UnixMicro()
	return c.checkRedaction(e, asset)
}

// checkOrder can follow the chain hash only where no other tenant wrote in between.
func (c *checker) checkOrder(e *contracts.Event, tenant string) error {
	switch {
	case e.TenantID != tenant:
		return fmt.Errorf("the event is of tenant %s, not the manifest's", e.TenantID)
	case e.Sequence <= c.last.Sequence || !e.RecordedAt.After(c.last.RecordedAt):
		return fmt.Errorf("%s is not after %s", markOf(e), c.last)
	case e.Sequence == c.last.Sequence+1 && contracts.ChainHash(c.last.ChainHash, e) != e.ChainHash:
		return errors.New("chainHash does not follow from the event before")
	}
	return nil
}

func (c *checker) checkLineage(e *contracts.Event, before *lineage) error {
	switch {
	case (e.EventType == contracts.EventCreated) != (e.PreviousEventHash == ""):
		return fmt.Errorf("previousEventHash contradicts %s", e.EventType)
	case before == nil && (c.midway || e.PreviousEventHash == ""):
		return nil
	case before == nil:
		return fmt.Errorf("the lineage of %s lacks its first event", e.AssetID)
	case e.PreviousEventHash != before.eventHash || e.AssetType != before.assetType || e.OccurredAt.UnixMicro() <= before.occurredAt:
		return fmt.Errorf("the lineage of %s does not continue its event at sequence %d", e.AssetID, before.sequence)
	}
	return nil
}

// checkRedaction holds a bundle to this: a payload is blank if, and only if, a
// redaction of its asset follows in the same bundle.
func (c *checker) checkRedaction(e *contracts.Event, asset *lineage) error {
	if e.EventType == contracts.EventRedacted {
		if asset.filled > 0 {
			return fmt.Errorf("the payload at sequence %d is not blank, though this event redacts it", asset.filled)
		}
		if asset.blank > 0 {
			c.blanks--
		}
		c.counts.Redactions++
		asset.blank, asset.redactedAt = 0, e.Sequence
	}
	if e.PayloadJSON != "" {
		asset.filled = e.Sequence
	} else if asset.blank == 0 {
		c.blanks++
		asset.blank = e.Sequence
	}
	return nil
}

func (c *checker) firstBlank() int64 {
	first := c.last.Sequence
	for _, asset := range c.assets {
		if asset.blank > 0 {
			first = min(first, asset.blank)
		}
	}
	return first
}
