package contracts

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

type pageCase struct {
	from  Position
	epoch string
	Page
}

// secondPage asks from the first event of the vectors, and gets the other three.
func secondPage(t *testing.T) *pageCase {
	log := readVectors(t).Events
	return &pageCase{log[0].Position(), log[0].EventID, Page{SchemaVersion, log[1:], log[0].EventID, log[3].Position()}}
}

func (c *pageCase) reason() Reason {
	_, err := CheckPage(c.from, c.epoch, c.Page)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Reason
	}
	return ""
}

// reseal makes every hash of the page right again, as a careful forger would.
func (c *pageCase) reseal() {
	chain := c.from.ChainHash
	for i := range c.Events {
		e := &c.Events[i]
		e.PayloadHash = PayloadHash(e.PayloadJSON)
		e.EventHash = EventHash(e)
		e.ChainHash = ChainHash(chain, e)
		chain, c.Head = e.ChainHash, e.Position()
	}
}

func TestCheckPageNamesTheReason(t *testing.T) {
	other := strings.Repeat("0", 64)
	for _, test := range []struct {
		name   string
		change func(*pageCase)
		want   Reason
	}{
		{"sound", func(*pageCase) {}, ""},
		{"no pinned epoch", func(c *pageCase) { c.epoch = "" }, ""},
		{"trimmed", func(c *pageCase) { c.Events = c.Events[:1] }, ""},
		{"at the head", func(c *pageCase) { c.Events, c.from = nil, c.Head }, ""},
		{"empty log", func(c *pageCase) { *c = pageCase{Page: Page{SchemaVersion: SchemaVersion}} }, ""},
		{"blanked payload", func(c *pageCase) { c.Events[1].PayloadJSON = "" }, ""},
		{"start of a pruned log", func(c *pageCase) { c.from, c.epoch, c.StreamEpoch = Position{}, "", c.Events[0].EventID }, ""},

		{"other epoch", func(c *pageCase) { c.StreamEpoch = c.Events[0].EventID }, ReasonEpochDiverged},
		{"emptied log", func(c *pageCase) { c.Page = Page{SchemaVersion: SchemaVersion} }, ReasonEpochDiverged},

		{"rewound", func(c *pageCase) { c.Events, c.from, c.Head = nil, c.Head, c.from }, ReasonHistoryDiverged},
		{"head rewritten", func(c *pageCase) { c.Events, c.from = nil, c.Head; c.Head.ChainHash = other }, ReasonHistoryDiverged},
		{"other chain", func(c *pageCase) { c.from.ChainHash = other }, ReasonHistoryDiverged},
		{"first event missing", func(c *pageCase) { c.Events = c.Events[1:] }, ReasonHistoryDiverged},
		{"start is not the epoch", func(c *pageCase) { c.from = Position{} }, ReasonHistoryDiverged},

		{"swapped", func(c *pageCase) { c.Events[0], c.Events[1] = c.Events[1], c.Events[0] }, ReasonPageOutOfOrder},
		{"repeated", func(c *pageCase) { c.Events[1] = c.Events[0] }, ReasonPageOutOfOrder},
		{"skipped", func(c *pageCase) { c.Events = slices.Delete(c.Events, 1, 2) }, ReasonPageOutOfOrder},
		{"not after the cursor", func(c *pageCase) { c.from = c.Events[0].Position() }, ReasonPageOutOfOrder},

		{"other schema", func(c *pageCase) { c.SchemaVersion = "asset-registry.v2" }, ReasonPageMalformed},
		{"no head", func(c *pageCase) { c.Head = Position{} }, ReasonPageMalformed},
		{"head behind the page", func(c *pageCase) { c.Head = c.from }, ReasonPageMalformed},
		{"no time", func(c *pageCase) { c.Events[1].RecordedAt = time.Time{} }, ReasonPageMalformed},
		{"nanoseconds", func(c *pageCase) { c.Events[1].OccurredAt = c.Events[1].OccurredAt.Add(1) }, ReasonPageMalformed},
		{"edited first payload", func(c *pageCase) { c.Events[0].PayloadJSON += " " }, ReasonPageMalformed},
		{"unknown type", func(c *pageCase) { c.Events[1].AssetType = "printer"; c.reseal() }, ReasonPageMalformed},
		{"unknown event type", func(c *pageCase) { c.Events[1].EventType = "asset.moved"; c.reseal() }, ReasonPageMalformed},
		{"another's payload", func(c *pageCase) { c.Events[1].PayloadJSON = c.Events[0].PayloadJSON; c.reseal() }, ReasonPageMalformed},
		{"live tombstone", func(c *pageCase) { c.Events[2].EventType = EventUpdated; c.reseal() }, ReasonPageMalformed},
	} {
		c := secondPage(t)
		test.change(c)
		if got := c.reason(); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestAChangeToAnyFieldOfAnyEventIsRefused(t *testing.T) {
	for i := range 3 {
		for field := range reflect.TypeFor[Event]().Fields() {
			c := secondPage(t)
			switch value := reflect.ValueOf(&c.Events[i]).Elem().FieldByIndex(field.Index); value.Kind() {
			case reflect.Int64:
				value.SetInt(value.Int() + 1)
			case reflect.String:
				s := value.String()
				value.SetString(s[:max(0, len(s)-1)] + map[bool]string{false: "0", true: "1"}[strings.HasSuffix(s, "0")])
			default:
				value.Set(reflect.ValueOf(value.Interface().(time.Time).Add(time.Microsecond)))
			}
			if c.reason() == "" {
				t.Errorf("a changed %s of event %d passed", field.Name, i)
			}
		}
	}
}
