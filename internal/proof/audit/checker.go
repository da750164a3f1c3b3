package audit

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/internal/platform/eventlog"
	"github.com/asset-registry/asset-registry/internal/proof"
)

// Rules say what a [Checker] holds a history against.
type Rules struct {
	Tenant string // "" for that of the first entry
	From   Place
	// EventsOnly is for events that come without details, records, lists and tree.
	EventsOnly bool
	// Kept is what the auditor saw before, and Now the auditor's clock. Either may be zero.
	Kept State
	Now  time.Time
}

// A Checker takes one tenant's history in order. Its errors are of type [*Fault], unless the lineages
// are on a disk that fails. What it keeps grows with the number of assets, records and lists,
// and not with the length of their history.
type Checker struct {
	Place
	Tenant string
	Totals

	rules   Rules
	assets  lineages
	records map[string]*recordLineage
	lists   map[string]bool
}

// Totals sum up what a [Checker] has taken.
type Totals struct {
	Events   int64 `json:"events"`
	Records  int64 `json:"records"`
	Withheld int64 `json:"withheldRecords"` // of those, the ones whose content could not be checked
	Lists    int64 `json:"packageLists"`
	// UnknownLists counts the mentions, in a payload alone, of a digest that no list has.
	UnknownLists int64 `json:"unknownPackageLists"`
	// Gaps counts the places where the sequence jumps, so that the chain hash cannot be followed.
	Gaps int64 `json:"-"`
	// Redactions are those that no full audit has put before the auditor.
	Redactions []Redaction `json:"redactions"`
}

// NewChecker starts a check.
func NewChecker(rules Rules) *Checker { return newChecker(rules, lineagesInMemory{}) }

func newChecker(rules Rules, assets lineages) *Checker {
	c := &Checker{Place: rules.From, Tenant: rules.Tenant, rules: rules, assets: assets}
	c.Tree, c.Redactions = c.Tree.Clone(), []Redaction{}
	c.records, c.lists = map[string]*recordLineage{}, map[string]bool{}
	return c
}

// RedactedAt returns the sequence of an asset's last redaction, or 0.
func (c *Checker) RedactedAt(assetID string) (sequence int64) {
	c.assets.update(assetID, func(l *eventlog.Lineage) { sequence = l.RedactedAt })
	return sequence
}

// Add takes the next entry.
func (c *Checker) Add(entry Entry) (err error) {
	switch {
	case entry.Event != nil:
		if err = c.addEvent(entry.Event); err != nil && !c.rules.EventsOnly {
			err = fmt.Errorf("the event of sequence %d: %w", entry.Event.Sequence, err)
		}
	case entry.Record != nil:
		if err = c.addRecord(entry.Record, entry.Withheld); err != nil {
			err = fmt.Errorf("record %d: %w", entry.Record.Number, err)
		}
	default:
		err = c.addList(entry.List)
	}
	if err == nil && entry.List == nil {
		return c.rules.Kept.compare(c.Tree)
	}
	if _, isFault := errors.AsType[*Fault](err); err != nil && !isFault {
		return &Fault{Cause: err}
	}
	return err
}

func (c *Checker) addList(list *List) error {
	if list.Packages.Digest() != list.Digest {
		return fmt.Errorf("the package list %.64q was changed: its packages do not have that digest", list.Digest)
	}
	if !c.lists[list.Digest] {
		c.lists[list.Digest] = true
		c.Lists++
	}
	return nil
}

func (c *Checker) addEvent(e *contracts.Event) error {
	if err := e.Check(); err != nil {
		return err
	}
	if err := cmp.Or(c.checkTenant(e.TenantID), c.checkOrder(e)); err != nil {
		return err
	}
	var fault *eventlog.Fault
	c.assets.update(e.AssetID, func(l *eventlog.Lineage) { fault = l.Add(e, c.rules.From.Event.Sequence > 0) })
	if fault != nil {
		return errors.New(fault.Cause)
	}
	if e.Sequence != c.Event.Sequence+1 {
		c.Gaps++
	}
	c.Event = e.Position()
	c.Events++
	if c.rules.EventsOnly {
		return nil
	}
	if err := c.checkLists(e); err != nil {
		return err
	}
	if e.EventType == contracts.EventRedacted {
		detail, _ := contracts.ParseDetail(e.DetailJSON) // checkLists has read it
		c.noteRedaction(Redaction{
			Subject: e.AssetID, Of: string(e.AssetType), RecordedAt: e.RecordedAt, ActorRef: e.ActorRef,
			Reason: detail.Reason, ReasonHidden: e.DetailJSON == "" && e.DetailHash != "",
		})
	}
	return c.addLeaf(contracts.EventLeaf(e), e.RecordedAt)
}

func (c *Checker) checkTenant(tenant string) error {
	if c.Tenant = cmp.Or(c.Tenant, tenant); tenant != c.Tenant {
		return fmt.Errorf("it is of tenant %.63s, and the history is that of %s", tenant, c.Tenant)
	}
	return nil
}

// checkOrder can follow the chain hash only where no other tenant wrote in between.
func (c *Checker) checkOrder(e *contracts.Event) error {
	switch last := c.Event; {
	case e.Sequence <= last.Sequence || !e.RecordedAt.After(last.RecordedAt):
		return fmt.Errorf("sequence %d, recorded %s is not after sequence %d, recorded %s",
			e.Sequence, contracts.FormatTime(e.RecordedAt), last.Sequence, contracts.FormatTime(last.RecordedAt))
	case e.Sequence <= c.Record.AfterSequence || !e.RecordedAt.After(c.Record.RecordedAt):
		return fmt.Errorf("its sequence or its time is not after record %d, which stands before it", c.Record.Number)
	case e.Sequence == last.Sequence+1 && contracts.ChainHash(last.ChainHash, e) != e.ChainHash:
		return errors.New("chainHash does not follow from the event before")
	}
	return nil
}

// checkLists demands the lists that a detail names, as one does for each list that an asset gains.
// A digest that only a payload has may be a source's own, from before the registry set that attribute.
func (c *Checker) checkLists(e *contracts.Event) error {
	inPayload, inDetail, err := listsOf(e)
	for _, digest := range inDetail {
		if !c.lists[digest] {
			return erasedf("its package list %.64q is gone, and no redaction explains that", digest)
		}
	}
	for _, digest := range inPayload {
		if !c.lists[digest] {
			c.UnknownLists++
		}
	}
	return err
}

func (c *Checker) noteRedaction(r Redaction) {
	if r.Leaf = c.Tree.Size; r.Leaf >= c.rules.Kept.Audited.Size {
		c.Redactions = append(c.Redactions, r)
	}
}

// Leeway is how far the registry's clock and the auditor's may differ.
const Leeway = 5 * time.Minute

func (c *Checker) addLeaf(leaf []byte, at time.Time) error {
	switch now, audited := c.rules.Now, c.rules.Kept.Audited; {
	case !now.IsZero() && at.After(now.Add(Leeway)):
		return fmt.Errorf("it is dated %s, which lies ahead: this computer's clock says %s", contracts.FormatTime(at), now.UTC().Format(time.RFC3339))
	case c.Tree.Size >= audited.Size && at.Before(audited.At.Add(-Leeway)):
		return fmt.Errorf("it is dated %s, but was not there at the audit of %s, by the auditor's clock", contracts.FormatTime(at), audited.At.UTC().Format(time.RFC3339))
	}
	c.Tree.Add(tlog.RecordHash(leaf))
	return nil
}

// End closes one copy of the entries, such as a bundle, in which a redaction must follow each blank.
func (c *Checker) End() error {
	blank, err := c.assets.end()
	if err != nil {
		return err
	}
	if blank != nil {
		return erasedf("there is a blank payload that no redaction follows, at sequence %d", blank.Sequence)
	}
	return c.endRecords()
}

// Reached verifies that the entries so far are the leaves of checkpoint.
func (c *Checker) Reached(checkpoint proof.Checkpoint) error {
	if c.Tree.Size != checkpoint.Size {
		return faultf("the history has %d entries, but its checkpoint says %d", c.Tree.Size, checkpoint.Size)
	}
	if root := c.Tree.Root(); root != checkpoint.Root {
		return faultf("the history is not the one that its checkpoint signs: its %d entries have the root %s, and the checkpoint says %s", c.Tree.Size, root, checkpoint.Root)
	}
	return nil
}
