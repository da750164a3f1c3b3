package audit

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"time"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/internal/client"
	"github.com/asset-registry/asset-registry/internal/platform/scratch"
	pb "github.com/asset-registry/asset-registry/proto/assetregistry/v1"
)

// shown is what a registry shows its users, read before the checkpoint is asked for. The history must account for it.
type shown struct {
	sequence, number int64          // of the last event and the last record, read before the assets
	began            time.Time      // by the auditor's clock
	assets           *scratch.Table // a shownAsset for each listing
}

// A listing is one answer to the question which assets there are. The registry picks the live
// assets by a column of its own, so the list of all does not vouch for them.
type listing struct {
	tombstones bool // whether they were asked for
	offset     int  // of its shownAsset in the table's values
}

var listings = [...]listing{{tombstones: true}, {offset: shownAssetSize}}

func (l listing) in(value []byte) shownAsset { return value[l.offset:][:shownAssetSize] }

// A shownAsset is two flags and the hash of the listed payload. Zeros are an asset that was not listed, and rightly so.
type shownAsset []byte

const shownAssetSize = 2 + sha256.Size

func (a shownAsset) listed() bool        { return a[0] == 1 }
func (a shownAsset) payloadHash() []byte { return a[2:] }

// matches reports whether the history gives that payload, or that absence, at some time during the listing.
func (a shownAsset) matches() bool { return a[1] == 0 }

func (a shownAsset) setMatches(matches bool) {
	if a[1] = 1; matches {
		a[1] = 0
	}
}

func (a shownAsset) list(payload string) {
	sum := sha256.Sum256([]byte(payload))
	a[0] = 1
	a.setMatches(false)
	copy(a.payloadHash(), sum[:])
}

func (r Registry) shown(ctx context.Context, assets *scratch.Table) (*shown, error) {
	_, head, err := client.Log(r).Head(ctx, nil)
	if err != nil {
		return nil, err
	}
	page, err := r.listRecords(ctx, &pb.ListRecordsRequest{AllVersions: true, Limit: 1})
	if err != nil {
		return nil, err
	}
	s := &shown{sequence: head.Sequence, number: page.GetLastNumber(), began: time.Now(), assets: assets}
	for _, l := range listings {
		if err := s.read(ctx, r.Client, l); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// read takes the export, or the list of assets if the token may not export.
func (s *shown) read(ctx context.Context, registry *client.Client, l listing) error {
	_, err := registry.ReadExport(ctx, &pb.ExportAssetsRequest{IncludeTombstones: l.tombstones}, func(export io.ReadSeeker) error {
		return s.readExport(export, l)
	})
	if !hasCode(err, contracts.CodeForbidden) {
		return err
	}
	for a, err := range registry.Assets(ctx, &pb.QueryAssetsRequest{IncludeTombstones: l.tombstones}, 0) {
		if err == nil {
			err = s.add(l, a.AssetID, a.Canonical())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *shown) readExport(export io.Reader, l listing) error {
	lines := bufio.NewScanner(export)
	lines.Buffer(nil, 8<<20)
	for number := 1; lines.Scan() && lines.Err() == nil; number++ { // a failed read leaves part of a line
		line := lines.Text()
		a, err := contracts.ParseAsset(line)
		if err != nil {
			return faultf("line %d of the export is no asset: %w", number, err)
		}
		if err := s.add(l, a.AssetID, line); err != nil {
			return err
		}
	}
	return lines.Err()
}

func (s *shown) add(l listing, id, payload string) (twice error) {
	s.assets.Update(id, func(value []byte) {
		if l.in(value).listed() {
			twice = faultf("the registry shows the asset %.120s twice", id)
		}
		l.in(value).list(payload)
	})
	return cmp.Or(twice, s.assets.Err())
}

// replay takes the history's next event. The last sequence is only the registry's word, so the
// event's time must also allow that it came during the listing.
func (s *shown) replay(e *contracts.Event) {
	during := e.Sequence > s.sequence && !e.RecordedAt.Before(s.began.Add(-Leeway))
	s.assets.Update(e.AssetID, func(value []byte) {
		for _, l := range listings {
			a := l.in(value)
			gives := a.listed() && hex.EncodeToString(a.payloadHash()) == e.PayloadHash
			if e.EventType.Tombstone() && !l.tombstones {
				gives = !a.listed()
			}
			a.setMatches(during && a.matches() || gives)
		}
	})
}

// compare verifies that a history, which ends at end, gives what was shown.
func (s *shown) compare(end Place) error {
	if end.Event.Sequence < s.sequence || end.Record.Number < s.number {
		return faultf("the checkpoint leaves out entries that the registry had shown before: it ends at sequence %d and record %d, not %d and %d",
			end.Event.Sequence, end.Record.Number, s.sequence, s.number)
	}
	return cmp.Or(s.compareListing(listings[0]), s.compareListing(listings[1]))
}

func (s *shown) compareListing(l listing) error {
	first, listed, count := "", false, 0
	for id, value := range s.assets.All() {
		a := l.in(value)
		if a.matches() {
			continue
		}
		if count++; count == 1 || id < first {
			first, listed = id, a.listed()
		}
	}
	switch {
	case count == 0 || s.assets.Err() != nil:
		return s.assets.Err()
	case listed:
		return faultf("the inventory is not what the history gives: the registry shows %.120s otherwise than it was recorded (assets that differ: %d)", first, count)
	}
	return faultf("the inventory is not what the history gives: the registry does not show %s (assets that differ: %d)", first, count)
}
