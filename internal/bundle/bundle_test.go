package bundle

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/internal/platform/command"
	"github.com/asset-registry/asset-registry/internal/proof/audit"
)

func TestEveryChangedMissingOrAddedByteIsRefused(t *testing.T) {
	r := newRig(t)
	r.update("a")
	original, file := r.read(r.export("whole", nil)), r.create("damaged")
	try := func(what string, content []byte) {
		r.replace(file, content)
		_, err := Open(t.Context(), []string{file.Name()}, Trust{Signers: r.keys})
		r.refused(what, err, file.Name())
	}
	signature := len(original) - len(signatureLine(make([]byte, 64)))
	for i := range original {
		// Hashes cover the rest. Only the signature's own line could have a second spelling.
		masks := []byte{0x01, 0x20, 0x80}
		if i == signature-1 || i >= len(original)-5 {
			for mask := range byte(255) {
				masks = append(masks, mask+1)
			}
		}
		for _, mask := range masks {
			changed := slices.Clone(original)
			changed[i] ^= mask
			try(fmt.Sprintf("byte %d xor %#x", i, mask), changed)
		}
		try(fmt.Sprint("cut at ", i), original[:i])
	}
	for b := range 256 {
		for _, at := range []int{0, signature, len(original) - 1, len(original)} {
			try(fmt.Sprintf("%#x inserted at %d", b, at), slices.Insert(slices.Clone(original), at, byte(b)))
		}
	}
	try("twice in one file", slices.Concat(original, original))
}

func TestABrokenChainIsRefusedByName(t *testing.T) {
	r := newRig(t)
	r.update("a")
	first := r.export("first", nil)
	r.update("b")
	second := r.export("second", first)
	r.update("a")
	third, rival, full := r.export("third", second), r.export("rival", first), r.export("full", nil)
	for _, c := range []struct {
		given []*Bundle
		want  []string
	}{
		{[]*Bundle{third, second}, []string{second.Path + " follows a bundle that is missing", first.SHA256}},
		{[]*Bundle{first, third}, []string{third.Path + " follows a bundle that is missing", second.SHA256}},
		{[]*Bundle{first, rival, third}, []string{third.Path + " does not follow", second.SHA256}},
		{[]*Bundle{first, second, second}, []string{second.Path + " repeats"}},
		{[]*Bundle{full, first}, []string{first.Path + " is older than " + full.Path}},
		{[]*Bundle{rival, first, second}, []string{second.Path + " is older than " + rival.Path}},
	} {
		_, err := r.open(c.given...)
		r.refused("chain", err, c.want...)
	}
	_, err := Open(t.Context(), []string{first.Path}, Trust{Signers: newRig(t).keys})
	r.refused("wrong key", err, first.Path, "not signed with a trusted key", first.KeyID)
}

func TestASignatureDoesNotExcuseFaultyEvents(t *testing.T) {
	r := newRig(t)
	r.update("a", "a")
	r.add("other", "x", contracts.EventCreated)
	r.update("a", "b")
	early := r.events[4]
	r.add(tenant, "b", contracts.EventRedacted)
	manifest, file := r.export("good", nil).Manifest, r.create("forged")
	type events = []contracts.Event
	for want, spoil := range map[string]func(events) events{
		"payloadHash":              func(e events) events { e[0].PayloadJSON += " "; return e },
		"eventHash":                func(e events) events { e[0].Source = "manual"; return e },
		"line 1: chainHash":        func(e events) events { e[0].ActorRef = "actor:x"; return e },
		"line 2: chainHash":        func(e events) events { e[1].ActorRef = "actor:x"; return e },
		"lacks its first event":    func(e events) events { return e[1:] },
		"does not continue":        func(e events) events { return slices.Delete(e, 1, 2) },
		"is not after":             func(e events) events { return append(e, e[0]) },
		"of tenant other":          func(e events) events { return slices.Insert(e, 2, r.events[2]) },
		"no redaction follows":     func(e events) events { e[1].PayloadJSON = ""; return e },
		"sequence 5 is not blank":  func(e events) events { e[3] = early; return e },
		"counts or range are not ": func(e events) events { return e[:3] },
	} {
		var content bytes.Buffer
		for _, e := range spoil(slices.Delete(slices.Clone(r.events), 2, 3)) {
			r.must(json.NewEncoder(&content).Encode(e))
		}
		r.forge(file, manifest, content.Bytes())
		_, err := Open(t.Context(), []string{file.Name()}, Trust{Signers: r.keys})
		r.refused("forged", err, want)
	}
}

func TestAnyChainReplaysAsTheLogDoesAtEveryTime(t *testing.T) {
	kinds := []contracts.EventType{contracts.EventUpdated, contracts.EventUpdated, contracts.EventTombstoned, contracts.EventRedacted}
	for seed := range uint64(10) {
		r, random := newRig(t), rand.New(rand.NewPCG(seed, 0))
		r.update("0")
		bundles := []*Bundle{r.export("full", nil)}
		for range 4 {
			for range random.IntN(12) {
				r.add([]string{tenant, tenant, "other"}[random.IntN(3)], fmt.Sprint(random.IntN(5)), kinds[random.IntN(len(kinds))], "note", "<é\u2028\"\n>")
			}
			bundles = append(bundles, r.export("next", bundles[len(bundles)-1]))
		}
		random.Shuffle(len(bundles), func(i, j int) { bundles[i], bundles[j] = bundles[j], bundles[i] })
		log, err := r.open(bundles...)
		r.must(err)

		var inventory contracts.Inventory
		var head contracts.Position
		for _, e := range append([]contracts.Event{{RecordedAt: start}}, r.events...) {
			if inventory.Apply(e); e.TenantID == tenant {
				head = e.Position()
			}
			var got, want strings.Builder
			tombstones := random.IntN(2) == 0
			r.must(log.Export(t.Context(), e.RecordedAt, tombstones, &got))
			r.must(inventory.Export(&want, tenant, tombstones))
			name, at, err := log.Head(t.Context(), &e.RecordedAt)
			if err != nil || name != tenant || !at.Equal(head) || got.String() != want.String() {
				t.Fatalf("seed %d, sequence %d: head %v, %v, want %v; export\n%swant\n%s", seed, e.Sequence, at, err, head, &got, &want)
			}
		}
		if _, at, err := log.Head(t.Context(), nil); err != nil || !at.Equal(head) {
			t.Errorf("seed %d: head %v, %v, want %v", seed, at, err, head)
		}
	}
}

func TestAnExportThatRacesARedactionLeavesTheTextOut(t *testing.T) {
	r := newRig(t)
	for i := range 200 { // more than the buffers hold
		r.add(tenant, fmt.Sprint(i%3), contracts.EventUpdated, "note", fmt.Sprint("secret-", i%3))
	}
	readBefore := slices.Clone(r.events[:150])
	r.add(tenant, "1", contracts.EventRedacted)
	file := r.create("raced")
	raced, err := Write(t.Context(), file, history(append(readBefore, r.events[150:]...), time.Time{}), nil, r.key)
	r.must(err)
	raced.Path = file.Name()
	_, err = r.open(raced)
	r.must(err)
	if got := r.read(raced); bytes.Contains(got, []byte("secret-1")) || !bytes.Equal(got, r.read(r.export("calm", nil))) {
		t.Error("the bundle differs from one made after the redaction")
	}
}

func TestALogThatNoLongerContinuesABundleIsRefused(t *testing.T) {
	r, rewritten := newRig(t), newRig(t)
	r.update("a", "b")
	rewritten.update("c", "b", "d")
	b := r.export("first", nil)
	for what, events := range map[string][]contracts.Event{"rewound": r.events[:1], "rewritten": rewritten.events} {
		_, err := Write(t.Context(), r.create("next"), history(events, b.Last.RecordedAt), b, r.key)
		r.refused(what, err, "does not continue "+b.Path)
	}
}

func TestAFileThatChangesAfterVerificationIsNotReplayed(t *testing.T) {
	r := newRig(t)
	r.update("alpha", "beta")
	b := r.export("first", nil)
	log, err := r.open(b)
	r.must(err)
	r.must(os.WriteFile(b.Path, bytes.Replace(r.read(b), []byte("alpha"), []byte("omega"), 1), 0o600))
	for _, e := range r.events {
		r.refused("replay", log.Export(t.Context(), e.RecordedAt, false, io.Discard), b.Path, "was changed")
	}
}

func TestAnAssetListKeepsToWhatOneSourceMayClaim(t *testing.T) {
	r := newRig(t)
	var attributes []string
	for i := range contracts.MaxAttributes + 1 {
		attributes = append(attributes, fmt.Sprintf("a%03d", i), "x")
	}
	r.add(tenant, "full", contracts.EventCreated, append(attributes[2:], contracts.AttrSBOMDigests, "uncounted")...)
	r.add(tenant, "over", contracts.EventCreated, attributes...)
	log, err := r.open(r.export("first", nil))
	r.must(err)
	_, err = log.AssetList(t.Context(), io.Discard, false)
	r.refused("129 attributes", err, "host:over", ErrAttributes.Error())

	var document strings.Builder
	snapshot, err := log.AssetList(t.Context(), &document, true)
	r.must(err)
	if !slices.Equal(snapshot.Warnings, []string{"host:over: left out the attributes a128"}) || strings.Count(document.String(), `"x"`) != 2*contracts.MaxAttributes {
		t.Errorf("got %q and\n%s", snapshot.Warnings, &document)
	}

	for i := range maxListAssets - 1 {
		log.assets[fmt.Sprint(i)] = &version{}
	}
	_, err = log.AssetList(t.Context(), io.Discard, true)
	r.refused("too many assets", err, "100001 live assets")
}

// FuzzOpen reads its input as a file, which only the original can pass as, and
// as signed events, which must be refused or replay.
func FuzzOpen(f *testing.F) {
	seed := newRig(f)
	seed.update("a", "b", "a")
	seed.add(tenant, "b", contracts.EventRedacted)
	b := seed.export("seed", nil)
	original, file := seed.read(b), seed.create("input")
	f.Add(original)
	f.Add(original[:b.ContentBytes])
	f.Fuzz(func(t *testing.T, data []byte) {
		r := &rig{TB: t, key: seed.key}
		r.replace(file, data)
		if _, err := Open(t.Context(), []string{file.Name()}, Trust{Signers: seed.keys}); !bytes.Equal(data, original) {
			r.refused("as a file", err)
		}
		r.forge(file, b.Manifest, data)
		if log, err := Open(t.Context(), []string{file.Name()}, Trust{Signers: seed.keys}); command.ExitStatus(err) != 3 {
			r.must(err)
			r.must(log.Export(t.Context(), b.Last.RecordedAt, true, io.Discard))
		}
	})
}

// A stumblingFile fails its first read part of the way in.
type stumblingFile struct {
	io.ReaderAt
	stumbled bool
}

func (f *stumblingFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.stumbled {
		return f.ReaderAt.ReadAt(p, offset)
	}
	f.stumbled = true
	n, _ := f.ReaderAt.ReadAt(p[:10], offset)
	return n, &os.PathError{Op: "read", Err: syscall.EIO}
}

func TestAFailedReadIsNoFaultOfTheBundle(t *testing.T) {
	r := newRig(t)
	r.update("a", "b")
	b := r.export("full", nil)
	_, err := b.scan(t.Context(), &stumblingFile{ReaderAt: bytes.NewReader(r.read(b))}, func(audit.Entry, place) error { return nil })
	if !errors.Is(err, syscall.EIO) {
		t.Errorf("got %v, want the error of reading", err)
	}
}
