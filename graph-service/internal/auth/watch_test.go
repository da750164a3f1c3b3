package auth

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/asset-registry/asset-registry/contracts"
)

// poll lets Watch look at the file twice, on synctest's clock.
func poll() {
	<-time.After(2 * pollInterval)
	synctest.Wait()
}

func TestKeyRotatesHoweverTheFileIsReplaced(t *testing.T) {
	for name, replace := range map[string]func(path, next string){
		"in place": func(path, next string) { check(os.WriteFile(path, must(os.ReadFile(next)), 0o600)) },
		"rename":   func(path, next string) { check(os.Rename(next, path)) },
		"symlink swap": func(path, next string) {
			check(os.Symlink(next, path+".link"))
			check(os.Rename(path+".link", path))
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				path, oldKey, nextKey := filepath.Join(t.TempDir(), "trust.json"), newKey("1"), newKey("2")
				writeTrust(path+".1", userIssuer(oldKey.Public()))
				writeTrust(path+".2", userIssuer(nextKey.Public()))
				check(os.Symlink(path+".1", path))
				v := must(Open(path, slog.New(slog.DiscardHandler)))
				go v.Watch(t.Context())
				cached := header(jose.EdDSA, oldKey, nil)
				must(v.Authenticate(t.Context(), cached))

				replace(path, path+".2")
				poll()
				if _, err := v.Authenticate(t.Context(), cached); codeOf(err) != contracts.CodeUnauthenticated {
					t.Errorf("the removed key: %v", err)
				}
				must(v.Authenticate(t.Context(), header(jose.EdDSA, nextKey, nil)))
			})
		})
	}
}

// A lineLog passes on each line that is written to it.
type lineLog chan string

func (l lineLog) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestBrokenFileIsLoggedOnceAndTheOldTrustStays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, key, lines := filepath.Join(t.TempDir(), "trust.json"), newKey("1"), make(lineLog, 10)
		writeTrust(path, userIssuer(key.Public()))
		log := slog.New(slog.NewTextHandler(lines, nil))
		v := must(Open(path, log))
		go v.Watch(t.Context())
		wantLine := func(text string) {
			t.Helper()
			poll()
			if len(lines) != 1 || !strings.Contains(<-lines, text) {
				t.Fatalf("want exactly one line with %q", text)
			}
			must(v.Authenticate(t.Context(), header(jose.EdDSA, key, nil)))
		}

		unsafe := userIssuer(key.Public())
		unsafe.Scopes = []string{contracts.ScopeFeed}
		writeTrust(path, unsafe)
		wantLine("issuers[0].scopes[0]")
		if _, err := Open(path, log); err == nil {
			t.Error("a faulty file was accepted at start")
		}
		check(os.Remove(path))
		wantLine("read trust file")
		writeTrust(path, userIssuer(key.Public()))
		wantLine("trust file reloaded")
	})
}
