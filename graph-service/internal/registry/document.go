package registry

import "github.com/asset-registry/asset-registry/contracts"

// A Document is what a reader found in one file.
type Document struct {
	Format       string
	Source, Mode string            // the format's defaults
	Assets       []contracts.Input // each named once, and each passing [contracts.Input.Normalize]
	SBOMs        []SBOM
	Copies       map[string]Copy                // by "<type>:<key>"
	Lists        map[string][]contracts.Package // by digest, those that the document gives for Copies
	Marks        map[string][]Mark              // by "<type>:<key>"
	Warnings     []string
	Skipped      map[string]int // entries that yield no asset, by kind
}

// An SBOM is the packages that one tool found in one of a document's assets.
type SBOM struct {
	Type  contracts.AssetType
	Key   string
	Tool  string // lower-case, without a version
	Group string // the group or namespace of the application that it describes, if stated
	Empty bool   // it lists no software: at most images, an operating system and its own subject
	// Packages come in any order and may repeat. Their text may be part of the document, and keep that in memory.
	Packages []contracts.Package
}
