package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/alecthomas/kong"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// Where nothing matches, the shell falls back on file names.
const bashCompletion = `_assetctl() {
	local words candidate word="${COMP_WORDS[COMP_CWORD]}"
	case "${COMP_WORDS[*]:0:COMP_CWORD} " in
%s	esac
	COMPREPLY=()
	for candidate in $words; do
		[[ $candidate == "$word"* && ($candidate != -* || $word == -*) ]] && COMPREPLY+=("$candidate")
	done
	return 0
}
complete -o default -F _assetctl assetctl
`

func (c *completionCommand) Run(parsed *kong.Context, con *console) error {
	var script strings.Builder
	if c.Shell == "fish" {
		fishCompletions(&script, parsed.Model.Node, "__fish_use_subcommand")
	} else {
		var cases strings.Builder
		bashCases(&cases, parsed.Model.Node, "")
		if c.Shell == "zsh" {
			script.WriteString("autoload -U +X bashcompinit && bashcompinit\n")
		}
		fmt.Fprintf(&script, bashCompletion, cases.String())
	}
	_, err := io.WriteString(con.out, script.String())
	return err
}

// bashCases lists the deepest commands first, since the first pattern that fits wins.
func bashCases(out *strings.Builder, command *kong.Node, path string) {
	var words []string
	for _, child := range command.Children {
		bashCases(out, child, path+" "+child.Name)
		words = append(words, child.Name)
	}
	for _, flag := range command.Flags {
		if !flag.Hidden {
			words = append(words, "--"+flag.Name)
		}
	}
	fmt.Fprintf(out, "\t*'assetctl%s '*) words='%s' ;;\n", path, strings.Join(words, " "))
}

func fishCompletions(out *strings.Builder, command *kong.Node, condition string) {
	quote := strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace
	for _, flag := range command.Flags {
		if !flag.Hidden {
			fmt.Fprintf(out, "complete -c assetctl -n '%s' -l %s -d '%s'\n", condition, flag.Name, quote(flag.Help))
		}
	}
	for _, child := range command.Children {
		fmt.Fprintf(out, "complete -c assetctl -n '%s' -f -a %s -d '%s'\n", condition, child.Name, quote(child.Help))
		fishCompletions(out, child, "__fish_seen_subcommand_from "+child.Name)
	}
}
