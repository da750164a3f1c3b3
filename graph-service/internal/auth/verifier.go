// Package auth decides who is calling and what they may do. A [Verifier] checks
// bearer tokens against the trust file, and the [Caller] it returns answers for
// scopes and tenants.
//
// Every refusal is a [*contracts.Error]. No error or log line repeats a token
// or a subject.
package auth

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/internal/token"
)

const (
	maxTokenBytes = 16 << 10
	cachedTokens  = 10_000
	pollInterval  = time.Second
)

// A Verifier checks tokens against a trust file. It is safe for concurrent use.
type Verifier struct {
	path  string
	log   *slog.Logger
	now   func() time.Time
	trust atomic.Pointer[trust]
}

// A trust is one version of the file, with the tokens verified under it. They
// are replaced together, so no token outlives the key that signed it.
type trust struct {
	file     []byte
	issuers  map[string]*issuer
	verified *lru.Cache[[sha256.Size]byte, Caller]
}

// Open reads the trust file at path, and fails if it has any fault.
func Open(path string, log *slog.Logger) (*Verifier, error) {
	v := &Verifier{path: path, log: log, now: time.Now}
	if _, err := v.load(); err != nil {
		return nil, err
	}
	return v, nil
}

// load puts the file in force, unless it is faulty or in force already.
func (v *Verifier) load() (changed bool, err error) {
	data, err := os.ReadFile(v.path)
	if err != nil {
		return false, fmt.Errorf("read trust file: %w", err)
	}
	if old := v.trust.Load(); old != nil && bytes.Equal(data, old.file) {
		return false, nil
	}
	parsed, err := token.ParseTrust(data)
	if err != nil {
		return false, fmt.Errorf("trust file %s: %w", v.path, err)
	}
	next := &trust{file: data, issuers: map[string]*issuer{}}
	for _, entry := range parsed.Issuers {
		next.issuers[entry.Issuer] = &issuer{entry}
	}
	if next.verified, err = lru.New[[sha256.Size]byte, Caller](cachedTokens); err != nil {
		return false, fmt.Errorf("make token cache: %w", err)
	}
	v.trust.Store(next)
	return true, nil
}

// Watch reloads the trust file whenever it changes, until ctx ends. A missing
// or faulty file is logged once, and the last good one stays in force.
//
// It compares the content each second. Unlike file notifications or times, that
// sees every kind of replacement, a Kubernetes volume's symlink swap included.
func (v *Verifier) Watch(ctx context.Context) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	var lastFault string
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		changed, err := v.load()
		switch {
		case err != nil && err.Error() != lastFault:
			lastFault = err.Error()
			v.log.ErrorContext(ctx, "trust file not reloaded; the previous one stays in force", "error", err)
		case err == nil && (changed || lastFault != ""):
			lastFault = ""
			v.log.InfoContext(ctx, "trust file reloaded", "path", v.path, "issuers", len(v.trust.Load().issuers))
		}
	}
}

// Authenticate returns the caller that an Authorization header proves, or an
// error with [contracts.CodeUnauthenticated].
func (v *Verifier) Authenticate(_ context.Context, authorizationHeader string) (*Caller, error) {
	scheme, raw, _ := strings.Cut(strings.TrimSpace(authorizationHeader), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return nil, unauthenticated(`send a token as "Authorization: Bearer <JWT>"`)
	}
	if len(raw) > maxTokenBytes {
		return nil, unauthenticated("the token is longer than %d bytes", maxTokenBytes)
	}
	raw = strings.TrimSpace(raw)

	trust, now, digest := v.trust.Load(), v.now(), sha256.Sum256([]byte(raw))
	if caller, ok := trust.verified.Get(digest); ok && now.Before(caller.expires) {
		return &caller, nil
	}
	caller, err := trust.verify(raw, now)
	if err != nil {
		return nil, err
	}
	trust.verified.Add(digest, caller)
	return &caller, nil
}

func unauthenticated(format string, args ...any) error {
	return contracts.Errorf(contracts.CodeUnauthenticated, format, args...)
}
