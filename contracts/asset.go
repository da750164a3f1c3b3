// Package contracts is what the producer and the consumers of the asset
// registry agree on: assets and their ids, the canonical form, the rules for
// input, events and their two hash chains, the check of a feed page, and replay.
//
// A consumer keeps a [Position], asks the feed for what follows it, and passes
// each answer to [CheckPage] before storing it. [Inventory] turns checked events
// back into the registry's export.
//
// The package uses only the standard library.
package contracts

import (
	"slices"
	"time"
)

// SchemaVersion names this contract in every asset and page.
const SchemaVersion = "asset-registry.v1"

// An AssetType says what kind of thing an asset is. The set is closed.
type AssetType string

// The asset types.
const (
	TypeContainer   AssetType = "container"
	TypeHost        AssetType = "host"
	TypeImage       AssetType = "image"
	TypeIntegration AssetType = "integration"
	TypePlugin      AssetType = "plugin"
	TypeService     AssetType = "service"
)

// AssetTypes returns every type, in byte order.
func AssetTypes() []AssetType {
	return []AssetType{TypeContainer, TypeHost, TypeImage, TypeIntegration, TypePlugin, TypeService}
}

// Valid reports whether t is one of [AssetTypes].
func (t AssetType) Valid() bool { return slices.Contains(AssetTypes(), t) }

// A Criticality says how much depends on an asset.
type Criticality string

// The criticalities.
const (
	CriticalityUnknown  Criticality = "unknown"
	CriticalityLow      Criticality = "low"
	CriticalityMedium   Criticality = "medium"
	CriticalityHigh     Criticality = "high"
	CriticalityCritical Criticality = "critical"
)

// Criticalities returns every criticality, from unknown up to critical.
func Criticalities() []Criticality {
	return []Criticality{CriticalityUnknown, CriticalityLow, CriticalityMedium, CriticalityHigh, CriticalityCritical}
}

// Valid reports whether c is one of [Criticalities].
func (c Criticality) Valid() bool { return slices.Contains(Criticalities(), c) }

// An Asset is the merge of what every source claims about one thing.
type Asset struct {
	SchemaVersion string            `json:"schemaVersion"`
	AssetID       string            `json:"assetId"`
	Type          AssetType         `json:"type"`
	TenantID      string            `json:"tenantId"`
	Attributes    map[string]string `json:"attributes"`
	Ownership     Ownership         `json:"ownership"`
	Criticality   Criticality       `json:"criticality"`
	DependsOn     []string          `json:"dependsOn"`
	FirstSeen     time.Time         `json:"firstSeen"`
	LastSeen      time.Time         `json:"lastSeen"`
	Tombstone     bool              `json:"tombstone"`
}

// Key returns what producers call the asset, or "" once it is redacted.
func (a Asset) Key() string { return a.Attributes[AttrAssetKey] }

// Ownership holds opaque references, never names or secrets.
type Ownership struct {
	OwnerActorRef  string   `json:"ownerActorRef"`
	OwnerTeamRef   string   `json:"ownerTeamRef"`
	CredentialRefs []string `json:"credentialRefs"`
}

// Instant returns t as the registry keeps it: in UTC, cut to microseconds.
func Instant(t time.Time) time.Time { return t.UTC().Truncate(time.Microsecond) }

// FormatTime writes t as RFC 3339 in UTC with 0, 3 or 6 fractional digits, the
// fewest that are exact to the microsecond.
func FormatTime(t time.Time) string { return string(appendTime(nil, t)) }

func appendTime(b []byte, t time.Time) []byte {
	t = Instant(t)
	switch ns := t.Nanosecond(); {
	case ns == 0:
		return t.AppendFormat(b, time.RFC3339)
	case ns%1e6 == 0:
		return t.AppendFormat(b, "2006-01-02T15:04:05.000Z")
	default:
		return t.AppendFormat(b, "2006-01-02T15:04:05.000000Z")
	}
}
