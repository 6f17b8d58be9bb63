package cli

import (
	"os"
	"strings"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

func TestAMistakeInTheCommandLineExitsWith2(t *testing.T) {
	_, _, u := swarm(t)
	u.run("acquire", "alice")
	for command, cause := range map[string]string{
		"acquire no/good":                   "handle",
		"acquire bob --fork-of alice":       "--as",
		"pulse alice --kind k {text}":       "not JSON",
		"pulse alice - --idempotency-key k": "--idempotency-key",
		"reshape alice {text}":              "JSON",
		"pulse no/good --kind k":            "handle",
		"tail nowhere:x":                    "topic",
		"board call post text":              "NAME=VALUE",
		"board call post colour=red":        "colour",
		"lineage alice --full":              "--json",
		"board sign post":                   "--as",
		"hive key --as no/good":             "name",
	} {
		result := u.try("", strings.Fields(command)...)
		failed(t, result, cause)
		wire.Equal(t, "the exit code of "+command, result.Code, 2)
	}
	failed(t, u.try("", "lineage", ""), "<beacon> is empty")
	for _, command := range []string{"discover", "bench", "board read"} {
		result := node.Run(t, nil, "", append(strings.Fields(command), "--url", "ftp://127.0.0.1")...)
		failed(t, result, "not an http")
		wire.Equal(t, "the exit code of "+command, result.Code, 2)
	}
}

func TestAResultThatCannotBeWrittenIsAFailure(t *testing.T) {
	t.Parallel()
	readOnly, err := os.Open(os.DevNull)
	check(t, err)
	defer readOnly.Close()
	command := node.Command(t.Context(), nil, "version")
	command.Stdout = readOnly
	_ = command.Run()
	wire.Equal(t, "the exit code", command.ProcessState.ExitCode(), 1)
}

func TestAdminNamesTheFlagOfAProtocolThatIsOff(t *testing.T) {
	n, _, _ := swarm(t)
	for name, command := range map[string]string{"board": "reports", "hive": "list-members", "hits": "list-keys"} {
		failed(t, node.Run(t, nil, "", "admin", "--data", n.Data, name, command), "--"+name+" HOST:PORT")
	}
}
