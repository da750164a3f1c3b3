// Package eventlog is what all copies of the event log share, be it the graph's
// table, the mirror or a bundle: an event's columns, the rules of a lineage, and
// the check of a whole table.
package eventlog

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/asset-registry/asset-registry/contracts"
)

type event = contracts.Event

// columns is the one list of an event's columns. The two that a redaction blanks come last.
var columns = []column{
	newColumn("sequence", "bigint", func(e *event) *int64 { return &e.Sequence }),
	newColumn("event_id", "uuid", func(e *event) *string { return &e.EventID }),
	newColumn("recorded_at", "timestamptz", func(e *event) *time.Time { return &e.RecordedAt }),
	newColumn("tenant_id", "text", func(e *event) *string { return &e.TenantID }),
	newColumn("asset_id", "text", func(e *event) *string { return &e.AssetID }),
	newColumn("asset_type", "text", func(e *event) *string { return (*string)(&e.AssetType) }),
	newColumn("event_type", "text", func(e *event) *string { return (*string)(&e.EventType) }),
	newColumn("source", "text", func(e *event) *string { return &e.Source }),
	newColumn("occurred_at", "timestamptz", func(e *event) *time.Time { return &e.OccurredAt }),
	newColumn("actor_ref", "text", func(e *event) *string { return &e.ActorRef }),
	newColumn("payload_hash", "text", func(e *event) *string { return &e.PayloadHash }),
	newColumn("previous_event_hash", "text", func(e *event) *string { return &e.PreviousEventHash }),
	newColumn("event_hash", "text", func(e *event) *string { return &e.EventHash }),
	newColumn("chain_hash", "text", func(e *event) *string { return &e.ChainHash }),
	newColumn("detail_hash", "text", func(e *event) *string { return &e.DetailHash }),
	newColumn("payload_json", "text", func(e *event) *string { return &e.PayloadJSON }),
	newColumn("detail_json", "text", func(e *event) *string { return &e.DetailJSON }),
}

type column struct {
	name, sqlType string
	field         func(*event) any // a pointer into the event
	value         func(*event) any
	array         func([]*event) any // a slice of the values
}

func newColumn[T any](name, sqlType string, field func(*event) *T) column {
	return column{name, sqlType, func(e *event) any { return field(e) }, func(e *event) any { return *field(e) }, func(events []*event) any {
		values := make([]T, len(events))
		for i, e := range events {
			values[i] = *field(e)
		}
		return values
	}}
}

func eachColumn[T any](pick func(i int, c column) T) []T {
	picked := make([]T, len(columns))
	for i, c := range columns {
		picked[i] = pick(i, c)
	}
	return picked
}

var (
	// Names are the columns of an event, in the order of [Fields].
	Names = eachColumn(func(_ int, c column) string { return c.name })
	// Columns is Names as SQL.
	Columns = strings.Join(Names, ", ")
	// Headers is Columns without the payload and the detail, for which a query can then put other expressions.
	Headers = strings.Join(Names[:len(Names)-2], ", ")
	// FromArrays is a SELECT of Columns from the parameters that [Arrays] returns.
	FromArrays = "SELECT " + strings.Join(eachColumn(func(i int, c column) string {
		if c.sqlType == "uuid" { // pgx would try a []string as binary, fail, and start again as text
			return fmt.Sprintf("unnest($%d::text[])::uuid", i+1)
		}
		return fmt.Sprintf("unnest($%d::%s[])", i+1, c.sqlType)
	}), ", ")
)

// Fields returns a pointer into e for each of [Columns].
func Fields(e *event) []any { return eachColumn(func(_ int, c column) any { return c.field(e) }) }

// Values returns a value for each of [Columns], in the types that a binary COPY takes.
func Values(e *event) (values []any, err error) {
	values = eachColumn(func(_ int, c column) any { return c.value(e) })
	var id pgtype.UUID
	err = id.Scan(e.EventID)
	values[idColumn] = id
	return values, err
}

var idColumn = slices.Index(Names, "event_id")

// Arrays returns the values of events as one array for each of [Columns].
func Arrays(events []*event) []any {
	return eachColumn(func(_ int, c column) any { return c.array(events) })
}

// ForEach reads and closes rows of [Columns]. visit must not keep the pointer.
func ForEach(rows pgx.Rows, visit func(*event) error) error {
	var e event
	_, err := pgx.ForEachRow(rows, Fields(&e), func() error {
		e.RecordedAt, e.OccurredAt = e.RecordedAt.UTC(), e.OccurredAt.UTC()
		return visit(&e)
	})
	return err
}
