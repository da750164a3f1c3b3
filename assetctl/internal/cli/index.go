package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/asset-registry/asset-registry/assetctl/internal/client"
	"github.com/asset-registry/asset-registry/assetctl/internal/term"
	"github.com/asset-registry/asset-registry/assetctl/internal/when"
	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/internal/serve"
	"github.com/asset-registry/asset-registry/internal/wire"
	pb "github.com/asset-registry/asset-registry/proto/assetregistry/v1"
)

// namedResults is how many of a file's assets are shown by name. Each costs a call.
const namedResults = 200

type indexCommand struct {
	Files            []string   `arg:"" name:"file" help:"Documents, which may be gzipped, or - for standard input."`
	Source           string     `placeholder:"NAME" help:"Who observed. The default depends on the format."`
	Scope            string     `placeholder:"NAME" help:"Which instance of the source, such as a cluster."`
	Mode             string     `placeholder:"MODE" help:"merge, replace, withdraw or snapshot. The default depends on the format."`
	ObservedAt       *when.Span `placeholder:"TIME" help:"When the source looked. By default, now."`
	Format           string     `placeholder:"FORMAT" help:"The documents' format. By default it is told from the content."`
	Subject          string     `placeholder:"TYPE:KEY" help:"The asset that an SBOM describes, if it names none or another."`
	Environment      string     `placeholder:"NAME" help:"Stamped on containers as the attribute environment."`
	AllowMassRemoval bool       `help:"Accept a snapshot that withdraws most of what the source claimed."`
	DryRun           bool       `help:"Show what would happen, and store nothing."`
	output
	connection
}

// An indexed is what became of one file, as --json prints it.
type indexed struct {
	File string `json:"file"`
	*written
	Error *client.Error `json:"error,omitempty"`
}

func (c *indexCommand) Run(ctx context.Context, con *console) error {
	if err := c.check(); err != nil {
		return err
	}
	registry, err := c.dial()
	if err != nil {
		return err
	}
	defer registry.Close()

	var all []indexed
	failed := &filesError{total: len(c.Files), status: 3}
	var fatal error // once set, no further file is sent
	for _, file := range c.Files {
		result, err := indexed{File: file}, fatal
		if fatal == nil {
			result.written, err = c.send(ctx, con, registry, file)
		}
		if err != nil {
			result.Error = failed.add(con, file, err)
		} else if !c.JSON {
			result.print(ctx, con, registry)
		}
		if fatal == nil && err != nil && (ctx.Err() != nil || hopeless(result.Error.Code)) {
			fatal = errNotSent
		}
		all = append(all, result)
	}
	if c.JSON {
		if err := con.json(all); err != nil {
			return err
		}
	}
	if failed.count > 0 {
		return failed
	}
	return nil
}

func (c *indexCommand) check() error {
	if first := slices.Index(c.Files, "-"); first >= 0 && slices.Contains(c.Files[first+1:], "-") {
		return serve.Usagef("standard input can be read only once")
	}
	if len(c.Files) > 1 && contracts.NormalizeKey(c.Mode) == "snapshot" {
		return serve.Usagef("--mode snapshot takes one file: each would withdraw what the one before recorded")
	}
	return nil
}

func (c *indexCommand) send(ctx context.Context, con *console, registry *client.Client, file string) (*written, error) {
	document, err := openDocument(ctx, file, con.in)
	if err != nil {
		return nil, err
	}
	defer func() { _ = document.Close() }()
	defer term.Progress(con.err, "Indexing "+file)()
	answer, err := registry.Index(ctx, &pb.IndexOptions{
		Source: c.Source, Scope: c.Scope, Mode: c.Mode, ObservedAt: endOf(c.ObservedAt), Format: c.Format,
		Subject: c.Subject, Environment: c.Environment, AllowMassRemoval: c.AllowMassRemoval, DryRun: c.DryRun,
	}, document)
	if err != nil {
		return nil, err
	}
	return writtenFrom(answer, c.DryRun), nil
}

func (r indexed) print(ctx context.Context, con *console, registry *client.Client) {
	naming := true
	for i, result := range r.Results {
		name := result.AssetID
		if naming && i < namedResults && (!r.DryRun || result.Outcome != "created") {
			// Names are a courtesy: a token that can write need not be able to read.
			found, err := registry.GetAsset(ctx, &pb.GetAssetRequest{AssetId: result.AssetID})
			if naming = err == nil; naming {
				asset := wire.AssetFromProto(found.GetAsset())
				if name = nameOf(asset); labelOf(asset) != "" {
					name += "  " + labelOf(asset)
				}
			}
		}
		con.line("%-10s  %s", result.Outcome, name)
	}
	for _, warning := range r.Warnings {
		con.note("warning: %s: %s", r.File, warning)
	}
	summary := r.summary()
	for _, kind := range slices.Sorted(maps.Keys(r.Skipped)) {
		summary += fmt.Sprintf("; skipped %d %s", r.Skipped[kind], kind)
	}
	con.line("%s (%s): %s%s", r.File, r.Format, summary, r.suffix())
}

// hopeless reports whether every other file would fail the same way.
func hopeless(code contracts.Code) bool {
	return code == contracts.CodeUnavailable || code == contracts.CodeUnauthenticated || code == contracts.CodeForbidden
}

var errNotSent = errors.New("not sent, because of the error before")

// A filesError counts the files that did not go in. It is a refusal if each of them was.
type filesError struct{ count, total, status int }

// add reports and counts the failure of one file.
func (e *filesError) add(con *console, file string, err error) *client.Error {
	e.count++
	if serve.ExitStatus(err) != 3 && !errors.Is(err, errNotSent) {
		e.status = 1
	}
	_, _ = fmt.Fprintf(con.err, "%s: %s\n", term.Clean(file), term.CleanLines(err.Error()))
	if answer, ok := errors.AsType[*client.Error](err); ok {
		return answer
	}
	return &client.Error{Message: err.Error()}
}

func (e *filesError) Error() string {
	return fmt.Sprintf("%d of %s failed", e.count, counted(int64(e.total), "file"))
}

// ExitStatus is read by serve.Main.
func (e *filesError) ExitStatus() int { return e.status }
