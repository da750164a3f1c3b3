package contracts

// Audience is the "aud" of every token that the graph service accepts.
const Audience = "graph-service"

// ProjectorSubject is the "sub" of the findings projector's envelopes.
const ProjectorSubject = "stellaops-findings-graph-projection"

// The scopes of a token. Only a machine issuer can assert ScopeFeed, and it can
// assert nothing else.
const (
	ScopeRead   = "graph:read"
	ScopeQuery  = "graph:query"
	ScopeExport = "graph:export"
	ScopeWrite  = "graph:write"
	ScopeCurate = "graph:curate"
	ScopeFeed   = "graph:asset-registry:projection"
)

// UserScopes returns the five scopes that a user issuer can assert.
func UserScopes() []string {
	return []string{ScopeRead, ScopeQuery, ScopeExport, ScopeWrite, ScopeCurate}
}
