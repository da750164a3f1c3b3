package registry

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/asset-registry/asset-registry/contracts"
)

// An Entry is all that the registry knows about one asset, which may be nothing.
// Its methods return a new Entry and share no change with the old one, so a
// refused request is undone by dropping its entries.
type Entry struct {
	Target
	Asset      contracts.Asset
	Payload    string    // the asset's canonical form; "" if it was never created
	EventHash  string    // of its last event
	OccurredAt time.Time // of its last event

	Claims     []Claim // strongest first
	ClaimsJSON string
	Withdrawn  map[Origin]time.Time // when an origin last said that the asset is absent
	DeletedAt  time.Time
}

// Exists reports whether the asset was ever created.
func (e Entry) Exists() bool { return e.Payload != "" }

// A Change is the effect of a write on one asset.
type Change struct {
	Entry    Entry // afterwards
	Outcome  Outcome
	Event    *contracts.Event // nil if none is due; the store gives it its place in the log
	Warnings []string
}

// Circumstances is what an observation's effect depends on, besides the asset.
type Circumstances struct {
	Now          time.Time
	LastSnapshot time.Time // of the observation's origin
	SeenInterval time.Duration
}

// A Fault is a statement that the asset's state rules out.
type Fault struct {
	contracts.Violation
	TooLarge bool
}

// Observe applies one statement of o to the asset.
func (e Entry) Observe(o *Observation, s Statement, c Circumstances) (Change, *Fault) {
	at, fresh := e.observationTime(o, c)
	switch {
	case !fresh:
		return Change{Entry: e, Outcome: Stale}, nil
	case s.absent:
		e = e.withdraw(o.Origin, at)
		// The snapshot's own time says as much. A deletion does not see that time,
		// though, and must come after one that is ahead of the clock.
		if o.Mode == Snapshot && !at.After(c.Now) {
			delete(e.Withdrawn, o.Origin)
		}
		return e.settle(o.Source, at, e.Asset.Key(), e.Asset.LastSeen, e.Asset.LastSeen), nil
	case o.manual() && !e.Exists():
		return Change{}, fault(s.Field()+".key", false, "names no existing asset; a manual correction cannot create one")
	}

	e, f := e.claim(o, s, at)
	if f != nil {
		return Change{}, f
	}
	// lastSeen moves only with an event: a change, or the end of the interval.
	ifChanged, ifUnchanged := e.Asset.LastSeen, e.Asset.LastSeen
	if !o.manual() && at.After(e.Asset.LastSeen) {
		ifChanged = at
		if at.Sub(e.Asset.LastSeen) >= c.SeenInterval {
			ifUnchanged = at
		}
	}
	change := e.settle(o.Source, at, s.key, ifChanged, ifUnchanged)
	change.Warnings = outranked(e.AssetID, o.Origin, s.content, e.Claims)
	if change.Entry.Asset.Tombstone {
		change.Warnings = append(change.Warnings, e.AssetID+": the asset is a tombstone; the correction applies once it is restored")
	}
	return change, nil
}

// SnapshotTime is the time of the origin's newest snapshot once o is applied.
func (o *Observation) SnapshotTime(c Circumstances) time.Time {
	if o.At.IsZero() {
		return later(c.Now, c.LastSnapshot)
	}
	return later(o.At, c.LastSnapshot)
}

// observationTime returns when o observed this asset, and false if that is stale.
func (e Entry) observationTime(o *Observation, c Circumstances) (time.Time, bool) {
	floor := later(later(c.LastSnapshot, e.DeletedAt), e.Withdrawn[o.Origin])
	if i, held := e.find(o.Origin); held {
		floor = later(floor, time.UnixMicro(e.Claims[i].ObservedAt).UTC())
	}
	if o.At.IsZero() {
		return later(c.Now, floor), true
	}
	return o.At, !o.At.Before(floor)
}

func (e Entry) find(origin Origin) (int, bool) {
	return slices.BinarySearchFunc(e.Claims, origin, func(c Claim, o Origin) int { return c.compare(o) })
}

func (e Entry) withClaims(claims []Claim) Entry {
	e.Claims, e.ClaimsJSON = claims, encodeClaims(claims)
	return e
}

func (e Entry) without(drop func(Claim) bool) Entry {
	return e.withClaims(slices.DeleteFunc(slices.Clone(e.Claims), drop))
}

func (e Entry) withdraw(origin Origin, at time.Time) Entry {
	withdrawn := map[Origin]time.Time{}
	maps.Copy(withdrawn, e.Withdrawn)
	withdrawn[origin] = at
	e.Withdrawn = withdrawn
	return e.without(func(c Claim) bool { return c.Origin == origin })
}

func (e Entry) claim(o *Observation, s Statement, at time.Time) (Entry, *Fault) {
	i, held := e.find(o.Origin)
	claim := Claim{o.Origin, at.UnixMicro(), s.content}
	if o.Mode == Merge {
		var before Content
		if held {
			before = e.Claims[i].Content
		}
		claim.Content = merge(s.content, before)
		dropEmpty(claim.Attributes)
	}
	if n := len(claim.Attributes); n > contracts.MaxAttributes {
		return e, fault(s.Field()+".attributes", false, "would make %d from this source; the limit is %d", n, contracts.MaxAttributes)
	}
	if o.manual() && claim.empty() {
		return e.withdraw(o.Origin, at), nil
	}

	rest := e.Claims[i:]
	if held {
		rest = rest[1:]
	}
	e = e.withClaims(slices.Concat(e.Claims[:i], []Claim{claim}, rest))
	if n := len(e.ClaimsJSON); n > MaxClaimsBytes {
		return e, fault(s.Field(), true, "would bring the asset's claims to %d bytes; the limit is %d", n, MaxClaimsBytes)
	}
	return e, nil
}

func fault(field string, tooLarge bool, format string, args ...any) *Fault {
	return &Fault{contracts.Violation{Field: field, Description: fmt.Sprintf(format, args...)}, tooLarge}
}

// settle brings the asset in line with its claims. Its lastSeen becomes
// ifChanged or ifUnchanged, depending on its content.
func (e Entry) settle(source string, at time.Time, key string, ifChanged, ifUnchanged time.Time) Change {
	if !slices.ContainsFunc(e.Claims, func(c Claim) bool { return !c.manual() }) {
		if !e.Exists() || e.Asset.Tombstone {
			return Change{Entry: e, Outcome: Unchanged}
		}
		last := e.Asset
		last.Tombstone = true
		return e.become(last, contracts.EventTombstoned, source, at)
	}

	content := merge(contents(e.Claims)...)
	content.Attributes[contracts.AttrAssetKey] = key
	next := contracts.Asset{
		SchemaVersion: contracts.SchemaVersion, AssetID: e.AssetID, Type: e.Type, TenantID: e.Tenant,
		Attributes: content.Attributes, Ownership: content.Ownership(), DependsOn: content.DependsOn,
		Criticality: cmp.Or(content.Criticality, contracts.CriticalityUnknown),
		FirstSeen:   e.Asset.FirstSeen, LastSeen: ifChanged,
	}
	switch {
	case !e.Exists():
		next.FirstSeen = at
		return e.become(next, contracts.EventCreated, source, at)
	case e.Asset.Tombstone:
		return e.become(next, contracts.EventRestored, source, at)
	case !sameContent(e.Asset, next):
		return e.become(next, contracts.EventUpdated, source, at)
	case ifUnchanged.After(e.Asset.LastSeen):
		return e.become(next, contracts.EventObserved, source, at)
	}
	return Change{Entry: e, Outcome: Unchanged}
}

func sameContent(a, b contracts.Asset) bool {
	return a.Criticality == b.Criticality && maps.Equal(a.Attributes, b.Attributes) && slices.Equal(a.DependsOn, b.DependsOn) &&
		a.Ownership.OwnerActorRef == b.Ownership.OwnerActorRef && a.Ownership.OwnerTeamRef == b.Ownership.OwnerTeamRef &&
		slices.Equal(a.Ownership.CredentialRefs, b.Ownership.CredentialRefs)
}

// become replaces the asset and makes the event that says so.
func (e Entry) become(next contracts.Asset, kind contracts.EventType, source string, at time.Time) Change {
	event := &contracts.Event{
		TenantID: e.Tenant, AssetID: e.AssetID, AssetType: e.Type, EventType: kind, Source: source,
		OccurredAt: later(at, e.OccurredAt.Add(time.Microsecond)), PayloadJSON: next.Canonical(), PreviousEventHash: e.EventHash,
	}
	event.PayloadHash = contracts.PayloadHash(event.PayloadJSON)
	event.EventHash = contracts.EventHash(event)
	e.Asset, e.Payload, e.EventHash, e.OccurredAt = next, event.PayloadJSON, event.EventHash, event.OccurredAt
	return Change{Entry: e, Outcome: outcomes[kind], Event: event}
}

// Delete withdraws all claims but the manual ones.
func (e Entry) Delete(now time.Time) Change {
	e.DeletedAt = e.deletionTime(now)
	e = e.without(func(c Claim) bool { return !c.manual() })
	return e.settle(SourceManual, e.DeletedAt, e.Asset.Key(), e.Asset.LastSeen, e.Asset.LastSeen)
}

// Redact drops every claim, and leaves a bare tombstone, without even its key.
func (e Entry) Redact(now time.Time) Change {
	e.DeletedAt = e.deletionTime(now)
	e = e.withClaims(nil)
	if e.Asset.Key() == "" {
		return Change{Entry: e, Outcome: Unchanged} // its last event is a redaction
	}
	return e.become(contracts.Asset{
		SchemaVersion: contracts.SchemaVersion, AssetID: e.AssetID, Type: e.Type, TenantID: e.Tenant,
		Criticality: contracts.CriticalityUnknown, FirstSeen: e.Asset.FirstSeen, LastSeen: e.Asset.LastSeen, Tombstone: true,
	}, contracts.EventRedacted, SourceManual, e.DeletedAt)
}

// deletionTime is later than every observation of the asset, so that a delayed
// repeat of one cannot undo the deletion.
func (e Entry) deletionTime(now time.Time) time.Time {
	newest := e.Asset.LastSeen
	for _, c := range e.Claims {
		newest = later(newest, time.UnixMicro(c.ObservedAt).UTC())
	}
	for _, at := range e.Withdrawn {
		newest = later(newest, at)
	}
	return later(later(now, e.DeletedAt), newest.Add(time.Microsecond))
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
