// Package sources turns documents into claims. A reader is a pure function of
// the document's bytes and the caller's [Options], and copies only the fields
// that it names, since documents also hold secrets and people.
//
// To add a format, write its detect and read functions in a file of its own and
// add a line to formats.
package sources

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/asset-registry/asset-registry/contracts"
)

// The limits of one document.
const (
	MaxBytes  = 128 << 20 // unpacked
	MaxAssets = 100_000
)

// Options are the caller's parameters. A format ignores those it has no use for.
type Options struct {
	Format      string // by default, told from the content
	Scope       string
	Mode        string // the caller's, if any
	Subject     string // "<type>:<key>"; supplies or overrides an SBOM's subject
	Environment string
	Tenant      string // the caller's, to which an asset list's references must belong
}

// A Document is what one file claims.
type Document struct {
	Format       string
	Source, Mode string            // the format's defaults
	Assets       []contracts.Input // each named once, and each passing [contracts.Input.Normalize]
	SBOMs        []SBOM
	Warnings     []string
	Skipped      map[string]int // entries that yield no asset, by kind
}

// An SBOM is the packages that one tool found in one of the document's assets.
type SBOM struct {
	Type     contracts.AssetType
	Key      string
	Tool     string // lower-case, without a version
	Packages []Package
}

// A Package is a software component.
type Package struct {
	PURL string // valid and canonical, without qualifiers or subpath
	Name string // as the SBOM gives it
}

type format struct {
	name, source, mode string
	detect             func(*input) bool
	read               func(*input, Options, *claims) error
}

// formats lists the readers. The first that detects a document reads it.
var formats = []format{
	{"cyclonedx-json", "scanner.sbom", "merge", isCycloneDXJSON, readCycloneDXJSON},
	{"cyclonedx-xml", "scanner.sbom", "merge", isCycloneDXXML, readCycloneDXXML},
	{"spdx-json", "scanner.sbom", "merge", isSPDXJSON, readSPDXJSON},
	{"spdx-tag-value", "scanner.sbom", "merge", isSPDXTagValue, readSPDXTagValue},
	{"spdx3-jsonld", "scanner.sbom", "merge", isSPDX3, readSPDX3},
	{"in-toto", "scanner.sbom", "merge", isAttestation, readAttestations},
	{"otlp-protobuf", "signals.runtime", "merge", isTracesProtobuf, readTracesProtobuf},
	{"otlp-json", "signals.runtime", "merge", isTracesJSON, readTracesJSON},
	{"assets", "external", "merge", isAssetList, readAssetList},
	{"pods", "scanner.sbom.container", "replace", isPods, readPods},
	{"docker-inspect", "scanner.sbom.container", "replace", isDockerInspect, readDockerInspect},
	{"integrations", "integrations.profile", "replace", isIntegrations, readIntegrations},
	{"backstage", "catalog.backstage", "replace", isBackstage, readBackstage},
	{"plugins", "plugin.catalog", "replace", isPlugins, readPlugins},
}

// Read returns the claims in a request's raw body, which may be gzipped. An
// error is a [*contracts.Error]: CodeTooLarge past a limit, and otherwise
// CodeValidationFailed with a violation on "document", "format" or "subject", or
// for an asset list on "line N: <field>".
func Read(data []byte, opts Options) (*Document, error) {
	candidates, err := formatsNamed(opts.Format)
	if err != nil {
		return nil, err
	}
	in, err := unpack(data)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(candidates, func(f format) bool { return f.detect(in) })
	if i < 0 {
		return nil, unrecognised(in, candidates)
	}
	f := candidates[i]
	out := newClaims(f)
	if err := cmp.Or(f.read(in, opts, out), out.err); err != nil {
		return nil, err
	}
	if in.guessedAt > 0 {
		out.warnf("line %d is not UTF-8; such bytes were read as Windows-1252", in.guessedAt)
	}
	return out.document()
}

func formatsNamed(name string) ([]format, error) {
	if name = strings.TrimSpace(name); name == "" {
		return formats, nil
	}
	for _, f := range formats {
		if strings.EqualFold(f.name, name) {
			return []format{f}, nil
		}
	}
	return nil, refuse("format", "must be one of %s, or absent to tell it from the content", formatNames(formats))
}

func formatNames(list []format) string {
	names := make([]string, len(list))
	for i, f := range list {
		names[i] = f.name
	}
	return strings.Join(names, ", ")
}

// unrecognised prefers a syntax error to "unknown": a file cut short may have
// lost the very member that names its format.
func unrecognised(in *input, tried []format) error {
	if in.firstByte() == 0 {
		return refuse("document", "is empty")
	}
	if err := in.outline().err; err != nil {
		return err
	}
	return refuse("document", "is in an unknown format; expected %s", formatNames(tried))
}

func refuse(field, format string, args ...any) error {
	return contracts.Violations{{Field: field, Description: fmt.Sprintf(format, args...)}}.Err()
}

func tooLarge(format string, args ...any) error {
	return contracts.Errorf(contracts.CodeTooLarge, "the document "+format, args...)
}
