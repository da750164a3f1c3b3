package cli

import (
	"fmt"
	"io"

	"github.com/asset-registry/asset-registry/assetctl/internal/stack"
)

type envCommand struct {
	Dir string `placeholder:"DIR" help:"The local stack's directory ($$ASSETCTL_DIR)."`
}

func (c *envCommand) Run(con *console) error {
	dir, err := stack.FindDir(c.Dir)
	if err != nil {
		return err
	}
	env, err := dir.Env()
	if err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	_, err = io.WriteString(con.out, stack.FormatEnv(env))
	return err
}
