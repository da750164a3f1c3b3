package registry

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/asset-registry/asset-registry/contracts"
)

// maxClockLead is how far ahead of the clock an observation may lie.
const maxClockLead = 5 * time.Minute

// A Mode says what a write does to its origin's claims.
type Mode string

// The modes.
const (
	Merge    Mode = "merge"
	Replace  Mode = "replace"
	Withdraw Mode = "withdraw"
	Snapshot Mode = "snapshot"
)

// A Request is a write as the caller sent it.
type Request struct {
	Source, Scope, Mode      string
	ObservedAt               *time.Time
	DryRun, AllowMassRemoval bool
	Assets                   []contracts.Input
}

// An Observation is a checked [Request].
type Observation struct {
	Tenant string
	Origin
	Mode                     Mode
	At                       time.Time // zero for the clock
	DryRun, AllowMassRemoval bool
	Statements               []Statement // one per asset
	SBOMs                    []SBOM      // of assets among the statements
	Bytes                    int         // roughly what the statements hold in memory
}

// A Target names an asset's row.
type Target struct {
	Tenant  string
	Type    contracts.AssetType
	AssetID string
}

// A Statement is what an observation says about one asset.
type Statement struct {
	Target
	index   int // where the request first names the asset
	key     string
	content Content
	absent  bool
}

// Field is the statement's path in the request.
func (s Statement) Field() string { return fmt.Sprintf("assets[%d]", s.index) }

// Absent is the statement that a snapshot makes about an asset it does not name.
func Absent(t Target) Statement { return Statement{Target: t, absent: true} }

// Implied reports whether s comes from [Absent] rather than from the request.
func (s Statement) Implied() bool { return s.key == "" }

// Check normalises a request, and adds all its faults to faults. It needs no
// stored state, so it runs before the log's lock is taken. It empties r.Assets as
// it goes, so that a large document is not in memory twice.
func (r Request) Check(tenant string, now time.Time, faults *contracts.Violations) *Observation {
	o := &Observation{Tenant: tenant, DryRun: r.DryRun, AllowMassRemoval: r.AllowMassRemoval}
	var err error
	o.Source, err = contracts.ParseSource(cmp.Or(r.Source, "external"))
	faults.Check("source", cmp.Or(contracts.CheckText(r.Source), err))
	o.Scope, err = contracts.ParseTenant(cmp.Or(r.Scope, "default"))
	faults.Check("scope", cmp.Or(contracts.CheckText(r.Scope), err))

	switch o.Mode = cmp.Or(Mode(contracts.NormalizeKey(r.Mode)), Merge); o.Mode {
	case Merge, Replace, Withdraw, Snapshot:
	default:
		faults.Addf("mode", "must be one of merge, replace, withdraw, snapshot")
	}
	if r.ObservedAt != nil {
		switch o.At = contracts.Instant(*r.ObservedAt); {
		case o.At.After(now.Add(maxClockLead)):
			faults.Addf("observedAt", "is more than 5 minutes ahead of the service's clock")
		case o.At.Unix() < 0:
			faults.Addf("observedAt", "is before 1970")
		}
	}
	o.addStatements(r.Assets, faults)
	return o
}

func (o *Observation) addStatements(inputs []contracts.Input, faults *contracts.Violations) {
	o.Statements = make([]Statement, 0, len(inputs))
	named := make(map[string]int, len(inputs))
	repeats := map[int][]Content{}
	for i, raw := range inputs {
		inputs[i] = contracts.Input{}
		in, inputFaults := composed(raw).Normalize(o.Tenant)
		s := Statement{index: i, key: in.Key, content: contentOf(in), absent: o.Mode == Withdraw}
		for _, fault := range inputFaults {
			faults.Addf(s.Field()+"."+fault.Field, "%s", fault.Description)
		}
		if len(*faults) == contracts.MaxViolations {
			return
		}
		if o.Mode != Merge {
			dropEmpty(s.content.Attributes)
		}
		if len(s.content.Attributes) == 0 {
			s.content.Attributes = nil
		}
		o.Bytes += s.content.size()

		s.Target = Target{o.Tenant, in.Type, contracts.AssetID(o.Tenant, in.Type, in.Key)}
		if first, twice := named[s.AssetID]; twice {
			repeats[first] = append(repeats[first], s.content)
		} else {
			named[s.AssetID] = len(o.Statements)
			o.Statements = append(o.Statements, s)
		}
	}
	for first, later := range repeats {
		o.Statements[first].content = merge(o.Statements[first].content, merge(later...))
	}
}

func contentOf(in contracts.Input) Content {
	c := Content{
		Attributes: in.Attributes, OwnerActorRef: in.Ownership.OwnerActorRef, OwnerTeamRef: in.Ownership.OwnerTeamRef,
		CredentialRefs: in.Ownership.CredentialRefs, DependsOn: in.DependsOn,
	}
	if in.Criticality != contracts.CriticalityUnknown {
		c.Criticality = in.Criticality
	}
	return c
}

func (c Content) size() int {
	n := 512 + 64*len(c.CredentialRefs)
	for name, value := range c.Attributes {
		n += len(name) + len(value)
	}
	for _, ref := range c.DependsOn {
		n += len(ref)
	}
	return n
}

// composed puts in Unicode NFC the fields that may hold more than ASCII.
func composed(in contracts.Input) contracts.Input {
	in.Key, in.DependsOn = norm.NFC.String(in.Key), slices.Clone(in.DependsOn)
	for i, ref := range in.DependsOn {
		in.DependsOn[i] = norm.NFC.String(ref)
	}
	original, copied := in.Attributes, false
	for name, value := range original {
		if normal := norm.NFC.String(value); normal != value {
			if !copied {
				in.Attributes, copied = maps.Clone(original), true
			}
			in.Attributes[name] = normal
		}
	}
	return in
}

// Guard refuses a snapshot that looks like a broken export: one that names
// nothing, or would withdraw at least 10 of the held claims and more than half.
func (o *Observation) Guard(withdrawn, held int) error {
	const advice = "if that is intended, send it again with allowMassRemoval (assetctl: --allow-mass-removal)"
	switch {
	case o.AllowMassRemoval:
		return nil
	case len(o.Statements) == 0:
		return contracts.Errorf(contracts.CodeMassRemoval, "the snapshot names no asset; %s", advice)
	case withdrawn >= 10 && 2*withdrawn > held:
		return contracts.Errorf(contracts.CodeMassRemoval, "the snapshot would withdraw %d of the %d claims of %s; %s", withdrawn, held, o.Origin, advice)
	}
	return nil
}
