package sbom

import (
	"cmp"
	"regexp"
	"strings"
)

// A sourcePackage is what a distribution built a package from. Its version may be unknown.
type sourcePackage struct{ name, version string }

var sourceRPM = regexp.MustCompile(`^(.+)-([^-]+-[^-]+)\.(?:no)?src\.rpm$`)

// parseUpstream reads Syft's name, name@version, or the file name of a source RPM.
func parseUpstream(text string) sourcePackage {
	if strings.HasSuffix(text, "src.rpm") {
		if m := sourceRPM.FindStringSubmatch(text); m != nil {
			return sourcePackage{m[1], m[2]}
		}
	}
	if name, version, found := strings.Cut(text, "@"); found && !isAddress(name, version) {
		return sourcePackage{name, version}
	}
	return sourcePackage{name: text}
}

// parseSourceInfo reads Trivy's "built package from: NAME VERSION", and no other prose.
func parseSourceInfo(text string) sourcePackage {
	rest, found := strings.CutPrefix(text, "built package from:")
	if words := strings.Fields(rest); found && len(words) > 0 {
		return sourcePackage{words[0], strings.Join(words[1:], " ")}
	}
	return sourcePackage{}
}

// or completes s from another account. It takes no version of a different package.
func (s sourcePackage) or(other sourcePackage) sourcePackage {
	if s.name == "" || (s.name == other.name && s.version == "") {
		return other
	}
	return s
}

// properties are what Syft and Trivy add to a CycloneDX component.
type properties struct {
	source, epoch, version, release string
	distroID, distroVersion         string
}

func (p *properties) note(name, value string) {
	is := func(known string) bool { return len(name) == len(known) && strings.EqualFold(name, known) }
	switch {
	case is("aquasecurity:trivy:SrcName"), is("syft:metadata:source"), is("syft:metadata:originPackage"), is("syft:metadata:sourceRpm"):
		p.source = value
	case is("aquasecurity:trivy:SrcEpoch"):
		p.epoch = value
	case is("aquasecurity:trivy:SrcVersion"), is("syft:metadata:sourceVersion"):
		p.version = value
	case is("aquasecurity:trivy:SrcRelease"):
		p.release = value
	case is("syft:distro:id"):
		p.distroID = value
	case is("syft:distro:versionID"):
		p.distroVersion = value
	}
}

// sourcePackage joins the parts of the version as epoch:version-release.
func (p *properties) sourcePackage() sourcePackage {
	source, version := parseUpstream(p.source), p.version
	if version != "" && p.release != "" && !strings.HasSuffix(version, "-"+p.release) {
		version += "-" + p.release
	}
	if version != "" && p.epoch != "" && p.epoch != "0" && !strings.Contains(version, ":") {
		version = p.epoch + ":" + version
	}
	source.version = cmp.Or(version, source.version)
	return source
}

// distro returns the operating system that Syft found, or "".
func (p *properties) distro() string {
	if p.distroID == "" {
		return ""
	}
	return distroOf(p.distroID, p.distroVersion)
}
