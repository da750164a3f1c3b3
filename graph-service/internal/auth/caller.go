package auth

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/asset-registry/asset-registry/contracts"
)

const tenantHeader = "X-Tenant-Id"

// A Caller is the bearer of a valid token.
type Caller struct {
	Issuer        string
	Subject       string // may name a person: store and log only [Caller.ActorRef]
	OpaqueSubject bool   // the trust file declares this issuer's subjects opaque

	scopes, tenants []string // named by the token and allowed to its issuer
	namesTenant     bool     // the token names a tenant, allowed or not
	expires         time.Time
	provider        *provider // nil unless its issuer is an OIDC provider
	keys            *keySet   // of the provider, when the token was verified
}

// stillProven reports whether c's token would pass again without being checked.
// Any later fetch may have withdrawn its key.
func (c *Caller) stillProven(now time.Time) bool {
	return now.Before(c.expires) && (c.provider == nil || c.provider.current.Load() == c.keys)
}

// Require returns an error with [contracts.CodeForbidden] unless c holds one of the scopes.
func (c *Caller) Require(anyOfScopes ...string) error {
	for _, scope := range anyOfScopes {
		if slices.Contains(c.scopes, scope) {
			return nil
		}
	}
	return contracts.Errorf(contracts.CodeForbidden,
		"this call needs the scope %s, which the token lacks or its issuer may not assert", strings.Join(anyOfScopes, " or "))
}

// Tenant returns the tenant that a call acts in: the one that its X-Tenant-Id
// picks, else the only one that c holds.
func (c *Caller) Tenant(xTenantID string) (string, error) {
	if strings.TrimSpace(xTenantID) != "" {
		return c.pick(xTenantID)
	}
	switch {
	case len(c.tenants) == 1:
		return c.tenants[0], nil
	case len(c.tenants) > 1:
		return "", noTenant("is required, because the token grants several tenants")
	case c.namesTenant:
		return "", contracts.Errorf(contracts.CodeForbidden, "the token names no tenant that its issuer may assert")
	}
	return "", noTenant("cannot be resolved, because the token names no tenant")
}

func (c *Caller) pick(name string) (string, error) {
	tenant, err := contracts.ParseTenant(name)
	if err != nil {
		return "", noTenant(err.Error())
	}
	if !slices.Contains(c.tenants, tenant) {
		return "", contracts.Errorf(contracts.CodeForbidden, "the token does not grant the tenant in %s", tenantHeader)
	}
	return tenant, nil
}

func noTenant(why string) error {
	return contracts.Violations{{Field: tenantHeader, Description: why}}.Err()
}

// ActorRef returns how events name c: by its subject if that is declared opaque
// and is fit for the log, otherwise by [ActorRef].
func (c *Caller) ActorRef(secret []byte) string {
	if c.OpaqueSubject {
		if ref := "actor:" + c.Subject; contracts.IsOpaqueRef("actor", ref) && contracts.CheckText(ref) == nil {
			return ref
		}
	}
	return ActorRef(secret, c.Issuer, c.Subject)
}

// ActorRef returns "actor:" and the first 16 hex digits of the HMAC-SHA-256,
// under secret, of issuer and subject, each followed by "\n".
func ActorRef(secret []byte, issuer, subject string) string {
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte(issuer + "\n" + subject + "\n"))
	return "actor:" + hex.EncodeToString(mac.Sum(nil)[:8])
}
