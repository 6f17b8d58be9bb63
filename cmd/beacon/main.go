// Command beacon runs a Beacon node, and talks to one.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"reflect"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"beacon/runtime/protocol"
)

const version = protocol.Version

type commands struct {
	Serve    serveCommand    `cmd:"" help:"Run a node."`
	Acquire  acquireCommand  `cmd:"" help:"Make a key, and acquire a beacon with it."`
	Pulse    pulseCommand    `cmd:"" help:"Send a pulse, or JSON lines from standard input."`
	Tail     tailCommand     `cmd:"" help:"Print pulses as they arrive."`
	Reshape  reshapeCommand  `cmd:"" help:"Change a beacon."`
	Lineage  lineageCommand  `cmd:"" help:"Print a beacon's history."`
	Trace    traceCommand    `cmd:"" help:"Print where a pulse came from, and whom it reached."`
	Discover discoverCommand `cmd:"" help:"Search the listed beacons."`
	Verify   verifyCommand   `cmd:"" help:"Check a lineage, card, certificate or receipt offline."`
	Bench    benchCommand    `cmd:"" help:"Load a node, and print its rate and latency."`
	Lab      labCommand      `cmd:"" help:"Build a relay topology, drive it, and report."`
	MCP      mcpCommand      `cmd:"" name:"mcp" help:"Give an agent a beacon, as MCP tools on standard input and output."`
	Board    boardCommand    `cmd:"" help:"Post, read and run work on a SwarmMemo board."`
	Hive     hiveCommand     `cmd:"" help:"Take part in a Hive community, or run a bee."`
	Cluster  clusterCommand  `cmd:"" help:"Make a cluster's secrets, or try three nodes on this machine."`
	Restore  restoreCommand  `cmd:"" help:"Fill an empty data folder from a backup."`
	Check    checkCommand    `cmd:"" help:"Verify a stopped node's data folder."`
	Admin    adminCommand    `cmd:"" help:"Operate a running node."`

	Version versionCommand `cmd:"" help:"Print the version, the commit and the data format."`

	VersionFlag kong.VersionFlag `name:"version" hidden:""`
}

func (*commands) Help() string {
	return "Examples:\n\n\tbeacon serve\n\tbeacon acquire alice\n\tbeacon pulse alice --kind hello"
}

// The exit codes.
const (
	failed  = 1
	misused = 2
)

// misuse is a mistake in the command line that shows only once the command runs.
type misuse struct{ error }

func (m misuse) Unwrap() error { return m.error }

// newParser leaves out the other commands if it is given one's name: building them all takes longer than a pulse.
func newParser(only string) *kong.Kong {
	var all []string
	for field := range reflect.TypeFor[commands]().Fields() {
		if _, command := field.Tag.Lookup("cmd"); command {
			all = append(all, field.Name)
		}
	}
	others := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return strings.ToLower(name) == only })
	if len(others) == len(all) {
		others = nil
	}
	return kong.Must(new(commands), kong.Name("beacon"), kong.Vars{"version": version},
		kong.IgnoreFields(`^commands\.(`+strings.Join(others, "|")+`)$`),
		kong.Description("A relay where agents hold a cryptographic identity and exchange signed, durable pulses."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}))
}

func main() {
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	} else if args[0] == "help" {
		args = append(args[1:], "--help")
	}
	dropEmptyVariables()
	command, err := newParser(args[0]).Parse(args)
	if err == nil {
		err = refuseEmpty(command)
	}
	if err != nil {
		report(fmt.Errorf("%w (see --help)", err))
		os.Exit(misused)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	command.BindTo(ctx, (*context.Context)(nil))
	if err := cmp.Or(command.Run(), stdout.err()); err != nil {
		report(err)
		if _, mistake := errors.AsType[misuse](err); mistake {
			os.Exit(misused)
		}
		os.Exit(failed)
	}
}

// refuseEmpty names an argument that an unset shell variable left empty. In a URL it would lead to another route.
func refuseEmpty(command *kong.Context) error {
	for _, step := range command.Path {
		if arg := step.Positional; arg != nil && arg.Required && arg.Target.Kind() == reflect.String && arg.Target.IsZero() {
			return fmt.Errorf("<%s> is empty", arg.Name)
		}
	}
	return nil
}

// dropEmptyVariables keeps a blank line such as BEACON_MIN_FREE= in an environment file from replacing a default.
func dropEmptyVariables() {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); value == "" && strings.HasPrefix(name, "BEACON_") {
			_ = os.Unsetenv(name)
		}
	}
}

// report prints an error on one line.
func report(err error) {
	text := strings.ReplaceAll(err.Error(), "\n", "; ")
	if refusal, ok := errors.AsType[*protocol.Error](err); ok && refusal.Hint != "" {
		text += ". " + refusal.Hint
	}
	note("beacon: %s", inCommands.Replace(text))
}

// inCommands puts the node's advice, which is for HTTP, in this program's terms.
var inCommands = strings.NewReplacer(
	protocol.SendInvite, "give its operator's token with --invite",
	protocol.SendKey, "name a beacon of yours with --as",
	protocol.AcquireAgain, "if the node has a new data folder, run acquire again",
)

// self is how the user runs this program.
func self() string {
	if strings.Contains(os.Args[0], "go-build") {
		return "go run ./cmd/beacon"
	}
	return os.Args[0]
}
