package sbom

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/package-url/packageurl-go"

	"github.com/asset-registry/asset-registry/contracts"
)

// A purl is a package URL as a producer wrote it, taken apart. The zero value stands for
// one that is missing or cannot be read.
type purl struct {
	packageurl.PackageURL        // without qualifiers or subpath
	query, subpath        string // still encoded
}

// parsePURL keeps the qualifiers from the library, which would refuse the whole URL over a faulty one.
func parsePURL(text string) (p purl) {
	if strings.HasPrefix(text, "pkg%3") { // encoded as a whole
		text = unescaped(text)
	}
	text, p.subpath, _ = strings.Cut(text, "#")
	text, p.query, _ = strings.Cut(text, "?")
	for _, spelling := range [...]string{mendEncoding(text), text} {
		if parsed, err := packageurl.FromString(spelling); err == nil {
			p.PackageURL = parsed
			return p
		}
	}
	return purl{}
}

// unescaped returns "" for a faulty escape.
func unescaped(text string) string {
	text, _ = url.PathUnescape(text)
	return text
}

var (
	encodedTwice = regexp.MustCompile(`%25([0-9A-Fa-f]{2})`)
	encodedSlash = strings.NewReplacer("%2F", "/", "%2f", "/")
)

// mendEncoding decodes the separators that a producer encoded, and what it encoded twice.
func mendEncoding(bare string) string {
	if !strings.Contains(bare, "%") {
		return bare
	}
	if strings.Contains(bare, "%25") {
		bare = encodedTwice.ReplaceAllString(bare, "%$1")
	}
	for _, separator := range [...]string{"@", "%40"} {
		name, version, found := cutLast(bare, separator)
		name = encodedSlash.Replace(name)
		startsScope := strings.HasSuffix(name, "/") // as in npm's @angular/core
		if found && !startsScope && (separator == "@" || !isAddress(unescaped(path.Base(name)), unescaped(version))) {
			return name + "@" + version
		}
	}
	return encodedSlash.Replace(bare)
}

func cutLast(s, separator string) (before, after string, found bool) {
	if i := strings.LastIndex(s, separator); i >= 0 {
		return s[:i], s[i+len(separator):], true
	}
	return s, "", false
}

// isAddress reports whether name@version is an e-mail address or a login, which
// the privacy check would no longer see in its halves.
func isAddress(name, version string) bool {
	startsWithDigit := version != "" && '0' <= version[0] && version[0] <= '9'
	return !startsWithDigit && contracts.CheckText(name+"@"+version) != nil
}

// qualifier returns the first value under a lower-case key that can be decoded, or "".
func (p purl) qualifier(key string) string {
	for pair := range strings.SplitSeq(p.query, "&") {
		if k, encoded, _ := strings.Cut(pair, "="); strings.EqualFold(k, key) {
			if value := strings.TrimSpace(unescaped(encoded)); value != "" {
				return value
			}
		}
	}
	return ""
}

// holdsUserinfo spots user:password@host/path, which the parser takes for a
// namespace, or for a name and a version. An npm scope starts with its "@".
func (p purl) holdsUserinfo() bool {
	location := strings.TrimPrefix(p.Namespace+"/"+p.Name, "/")
	return strings.LastIndexByte(location, '@') > 0 || strings.HasSuffix(p.Namespace, ":") ||
		(strings.Contains(p.Name, ":") && strings.Contains(p.Version, "/"))
}

func (p purl) isImage() bool { return p.Type == packageurl.TypeOCI || p.Type == packageurl.TypeDocker }

func (p purl) isFromDistribution() bool {
	return p.Type == packageurl.TypeDebian || p.Type == packageurl.TypeRPM || p.Type == packageurl.TypeApk
}

// distro returns the distribution's release, however the producer spells it. A number
// is preferred to a code name, since advisories go by the number.
func (p purl) distro() string {
	name := cmp.Or(p.qualifier("distro"), p.qualifier("os_distro"), p.qualifier("distro_name"))
	version := cmp.Or(p.qualifier("distro_version"), p.qualifier("os_version"))
	if version == "" || strings.ContainsAny(name, "0123456789") {
		return name
	}
	return distroOf(cmp.Or(p.qualifier("os_name"), p.Namespace, name), version)
}

// distroOf spells an operating system as id-version, as Syft does. It returns "" for
// text that trips the privacy check, which might miss it once it is respelt.
func distroOf(id, version string) string {
	if cmp.Or(contracts.CheckText(id), contracts.CheckText(version)) != nil {
		return ""
	}
	version, _, _ = strings.Cut(version, " ") // as in "2 (Karoo)"
	return strings.Join(strings.Fields(strings.ToLower(id)+" "+version), "-")
}

// upstream returns the source package as the URL names it. apko calls it the origin.
func (p purl) upstream() string {
	if p.Type == packageurl.TypeApk {
		return cmp.Or(p.qualifier("upstream"), p.qualifier("origin"))
	}
	return p.qualifier("upstream")
}

var goMajorVersion = regexp.MustCompile(`^v(?:[2-9]|[1-9]\d+)$`)

// withGoModule makes the path that of the whole module. A subpath names a package within
// the module, and is dropped. But Syft has cut module paths after three elements and
// written the rest as the subpath, which shows in the name that it states, or in a major version.
func (p purl) withGoModule(c *component) purl {
	module, subpath := path.Join(p.Namespace, p.Name), strings.ToLower(strings.Trim(unescaped(p.subpath), "/"))
	rest, nameIsLonger := strings.CutPrefix(strings.ToLower(path.Join(c.group, c.name)), module+"/")
	nameIsModule := nameIsLonger && rest == subpath && p.qualifier("type") != "package" // cyclonedx-gomod lists packages too
	if !nameIsModule {
		if !nameIsLonger {
			rest = ""
		}
		version := cmp.Or(p.Version, c.version)
		rest = cmp.Or(throughMajorVersion(subpath, version), throughMajorVersion(rest, version))
	}
	if rest != "" && (nameIsModule || !goMajorVersion.MatchString(p.Name)) && contracts.CheckText(c.name+" "+unescaped(p.subpath)) == nil {
		p.Namespace, p.Name, _ = cutLast(module+"/"+rest, "/")
	}
	return p
}

// throughMajorVersion returns a path up to the element that is the version's major version, or "" if none is.
func throughMajorVersion(rest, version string) string {
	major, _, _ := strings.Cut("v"+strings.TrimPrefix(version, "v"), ".")
	if version == "" {
		major = rest
	}
	elements := strings.Split(rest, "/")
	if !goMajorVersion.MatchString(major) || strings.HasSuffix(version, "+incompatible") {
		return ""
	}
	return strings.Join(elements[:slices.Index(elements, major)+1], "/")
}
