package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"beacon/runtime/nostr"
)

// shellWord is a run of quoted texts, $(commands) and other characters.
var shellWord = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\$\([^)]*\)|\S)+`)

// arguments returns what a shell would pass for an example, with a key in place of PUBKEY.
func arguments(example string) (args []string) {
	for _, word := range shellWord.FindAllString(strings.ReplaceAll(example, "PUBKEY", nostr.NewKey().Public), -1) {
		if word == "<" || word == ">" {
			break
		}
		args = append(args, strings.Trim(word, `'"`))
	}
	return args
}

// name is a command as it is typed, without its aliases.
func name(command *kong.Node) string {
	if command.Parent == nil {
		return command.Name
	}
	return name(command.Parent) + " " + command.Name
}

// TestEveryCommand parses the examples, and runs none.
func TestEveryCommand(t *testing.T) {
	for _, variable := range os.Environ() {
		if key, _, _ := strings.Cut(variable, "="); strings.HasPrefix(key, "BEACON_") {
			t.Setenv(key, "")
		}
	}
	dropEmptyVariables()
	manual, err := os.ReadFile("../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	var walk func(*kong.Node)
	walk = func(command *kong.Node) {
		t.Run(name(command), func(t *testing.T) {
			hasExample(t, command)
			hasUsualFlags(t, command)
			isListed(t, command, string(manual))
		})
		for _, child := range command.Children {
			walk(child)
		}
	}
	walk(newParser("").Model.Node)
}

func hasExample(t *testing.T, command *kong.Node) {
	if command.Help == "" || len(command.Help) > 100 || len(command.Detail) > 320 {
		t.Errorf("the help must be there, and short: %q, %q", command.Help, command.Detail)
	}
	own := false
	for _, example := range strings.Split(command.Detail, "\n\tbeacon ")[1:] {
		parsed, err := newParser(arguments(example)[0]).Parse(arguments(example))
		if err != nil {
			t.Fatalf("beacon %s: %v", example, err)
		}
		own = own || strings.HasPrefix(name(parsed.Selected())+" ", name(command)+" ")
	}
	if !own {
		t.Errorf("no example runs this command: %q", command.Detail)
	}
}

func hasUsualFlags(t *testing.T, command *kong.Node) {
	variables := map[string]string{"keys": "BEACON_KEYS", "data": "BEACON_DATA", "invite": "BEACON_INVITE"}
	has := map[string]bool{}
	for _, flag := range slices.Concat(command.AllFlags(true)...) {
		has[flag.Name] = !flag.IsSlice()
		if !strings.HasSuffix(flag.Help, ".") {
			t.Errorf("--%s needs a sentence of help", flag.Name)
		}
		if want, shared := variables[flag.Name]; shared && !slices.Contains(flag.Envs, want) {
			t.Errorf("--%s does not read %s", flag.Name, want)
		}
		if flag.Name == "limit" && !flag.IsSlice() && flag.Short != 'n' {
			t.Error("--limit is not also -n")
		}
	}
	if has["limit"] != has["cursor"] {
		t.Error("--limit and --cursor go together")
	}
	printsNoResult := []string{"beacon serve", "beacon mcp", "beacon cluster dev"}
	if command.Leaf() && !has["json"] && !slices.Contains(printsNoResult, name(command)) {
		t.Error("there is no --json")
	}
}

// isListed looks for a row of the manual that has the command whole, or its parent and then its name.
func isListed(t *testing.T, command *kong.Node, manual string) {
	row := "`" + name(command) + "[ `]"
	if command.Parent != nil {
		row += "|`" + name(command.Parent) + "` \\|.*`" + command.Name + "[ `]"
	}
	if !regexp.MustCompile(row).MatchString(manual) {
		t.Error("docs/cli.md does not name it")
	}
}
