// Package sbom reads CycloneDX, SPDX, and the attestations that wrap them.
package sbom

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/graph-service/internal/registry"
	"github.com/asset-registry/asset-registry/graph-service/internal/sources/oci"
	"github.com/asset-registry/asset-registry/graph-service/internal/sources/reader"
	"github.com/asset-registry/asset-registry/graph-service/internal/sources/scan"
)

// A subject is what an SBOM says it describes, whatever its syntax.
type subject struct {
	component
	contents
	url           purl // the component's, once claim has parsed it
	description   string
	notes         []oci.Image // from the producer's properties
	variants      []variant
	attested      []reader.AttestedSubject
	nameIsMangled bool // the name is no reliable source of the repository
	tool          string
}

const (
	source      = "scanner.sbom"
	subjectHint = "name one with subject=<type>:<key>, such as subject=service:payments-api"
)

// screen returns value, or "" with a warning if it trips the privacy check. It
// comes before parsing, which can change a secret past recognition.
func screen(field, value string, out *reader.Claims) string {
	if err := contracts.CheckText(value); err != nil {
		out.Warnf("the subject's %s was dropped: it %v", field, err)
		return ""
	}
	return value
}

// claim adds the subject, or the caller's override of it, with its packages, and
// returns its reference. If the subject is no asset, it says why and returns "".
func (s *subject) claim(override string, out *reader.Claims) (string, error) {
	s.url, s.version = parsePURL(s.purl), asserted(s.version)
	ref, err := s.claimAsset(override, out)
	if ref == "" {
		return "", err
	}
	list := registry.SBOM{Tool: cmp.Or(s.tool, "unknown"), Empty: !s.listsSoftware()}
	if s.kind == operatingSystem && len(s.distros) == 0 {
		s.noteDistro(distroOf(s.name, s.version))
	}
	if !s.saysImage() {
		list.Group = s.ownGroup(out)
		// A library or program that is described is itself a package of the asset that holds it.
		if s.purl != "" && (!s.isApplication() || !strings.HasPrefix(ref, string(contracts.TypeService)+":")) {
			s.keep(s.component, s.url, 0, out)
		}
	}
	s.supplyDistro()
	list.Packages = s.packages
	out.AddSBOM(ref, list)
	return ref, err
}

// listsSoftware reports whether any package is more than an image, an operating system or the subject again.
func (s *subject) listsSoftware() bool {
	var own string
	if id, err := s.identify(s.url); err == nil && !s.saysImage() {
		own = id.text
	}
	return slices.ContainsFunc(s.packages, func(p contracts.Package) bool {
		bare, _, _ := strings.Cut(p.PURL, "?")
		return !s.platforms[p.PURL] && bare != own
	})
}

func (s *subject) ownGroup(out *reader.Claims) string {
	group := s.group
	if _, usable := s.url.usable(); group == "" && usable {
		group = s.url.Namespace
	}
	if err := checkPackageText(group); err != nil {
		out.Warnf("the subject's group was dropped: it %v", err)
		return ""
	}
	return group
}

func (s *subject) claimAsset(override string, out *reader.Claims) (string, error) {
	if strings.TrimSpace(override) != "" {
		return s.claimAs(override, out)
	}
	var (
		ref string
		err error
	)
	switch {
	case s.isImage():
		ref, err = s.claimImage(out)
	case s.isApplication():
		ref, err = out.Add(contracts.TypeService, s.name, serviceAttributes(s.name, s.version, s.description))
		if err == nil && s.isNamedAfterAPath() {
			out.Warnf("%s seems to be named after the directory or file that was scanned, so other scans of that name would replace its packages; %s", ref, subjectHint)
		}
	case s.kind == "" && s.name == "":
		out.WhyEmpty = "the SBOM does not say what it describes; " + subjectHint
	default:
		s.skip("is "+s.describeKind()+", not an image or an application", out)
	}
	if err != nil {
		s.skip("has a name that "+err.Error(), out)
	}
	return ref, nil
}

// skip records why the subject is no asset.
func (s *subject) skip(why string, out *reader.Claims) {
	out.WhyEmpty = "the SBOM's subject " + why + "; " + subjectHint
	out.Warnf("%s", out.WhyEmpty)
	out.Skip("subject")
}

func (s *subject) describeKind() string {
	switch s.kind {
	case "":
		return "of no stated type"
	case "application":
		return "a path that was scanned"
	}
	return "of type " + contracts.FieldName(s.kind)
}

// Trivy calls a scanned directory an application, and names it by its path.
var filePath = regexp.MustCompile(`^(?:\.{1,2}$|\.{0,2}[/\\]|[A-Za-z]:[/\\])`)

func (s *subject) isApplication() bool {
	return s.kind == "application" && !filePath.MatchString(s.name)
}

// isNamedAfterAPath spots a path that reads like a name, such as app. Trivy names no other
// application, and gives it no version. cdxgen calls the version "latest" when no manifest names the project.
func (s *subject) isNamedAfterAPath() bool {
	return s.group == "" && ((s.tool == trivy && s.version == "" && s.purl == "") || (s.tool == cdxgen && s.version == "latest"))
}

func serviceAttributes(name, version, description string) map[string]string {
	return map[string]string{contracts.AttrDisplayName: name, contracts.AttrVersion: version, contracts.AttrDescription: description}
}

// claimAs adds the asset that the caller names, with what the SBOM says about an
// asset of that type.
func (s *subject) claimAs(override string, out *reader.Claims) (string, error) {
	kind, key, ok := strings.Cut(override, ":")
	if !ok {
		return "", scan.Refuse("subject", "must be <type>:<key>, such as service:payments-api")
	}
	t, err := contracts.ParseAssetType(kind)
	if err != nil {
		return "", scan.Refuse("subject", "has a type that %v", err)
	}
	if _, err := reader.ParseKey(t, key); err != nil {
		return "", scan.Refuse("subject", "has a key that %v", err)
	}
	var ref string
	switch {
	case t == contracts.TypeImage:
		ref, err = s.claimImageAs(strings.TrimSpace(key), out)
	case t == contracts.TypeService && s.isApplication():
		ref, err = out.Add(t, key, serviceAttributes("", s.version, s.description))
	default:
		ref, err = out.Add(t, key, nil)
	}
	if err != nil {
		return "", scan.Refuse("subject", "has a key that %v", err)
	}
	return ref, nil
}
