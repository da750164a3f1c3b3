package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/asset-registry/asset-registry/assetctl/internal/stack"
	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/internal/serve"
	"github.com/asset-registry/asset-registry/internal/token"
)

type keygenCommand struct {
	Out     string   `short:"o" required:"" placeholder:"FILE" help:"Write the private key here. An existing file is never replaced."`
	Issuer  string   `placeholder:"NAME" help:"The issuer that will sign with the key. With --feed, findings-projector by default."`
	Tenant  []string `placeholder:"TENANT" help:"The tenants that its tokens may assert, or '*' for any."`
	Feed    bool     `help:"Make a machine issuer, which can only read the feed."`
	Subject string   `placeholder:"NAME" help:"With --feed: the machine's subject, by default the projector's."`
}

func (c *keygenCommand) Run(con *console) error {
	key, err := token.GenerateKey()
	if err != nil {
		return err
	}
	entry, err := c.entry(key)
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(entry, "", "  ")
	if err != nil {
		return err
	}
	if err := key.WriteFile(c.Out); errors.Is(err, os.ErrExist) {
		return fmt.Errorf("%s exists, and a key is never replaced: give another --out", c.Out)
	} else if err != nil {
		return err
	}
	con.note(`Wrote the private key to %s. Add this entry to "issuers" in the trust file:`, c.Out)
	_, err = fmt.Fprintf(con.out, "%s\n", text)
	return err
}

func (c *keygenCommand) entry(key *token.Key) (token.Issuer, error) {
	switch {
	case c.Feed && len(c.Tenant) > 0:
		return token.Issuer{}, serve.Usagef("--feed takes no --tenant: the feed carries every tenant's events")
	case c.Feed:
		return stack.FeedEntry(key, cmp.Or(c.Issuer, stack.ProjectorIssuer), cmp.Or(c.Subject, contracts.ProjectorSubject)), nil
	case c.Issuer == "" || len(c.Tenant) == 0:
		return token.Issuer{}, serve.Usagef("give --issuer and --tenant for a key that signs user tokens, or --feed for the projector's")
	case c.Subject != "":
		return token.Issuer{}, serve.Usagef("--subject goes with --feed: each user token names its own")
	case slices.Contains(c.Tenant, token.AnyTenant):
		return stack.UserEntry(key, c.Issuer, []string{token.AnyTenant}), nil
	}
	tenants, err := parseTenants(c.Tenant)
	return stack.UserEntry(key, c.Issuer, tenants), err
}
