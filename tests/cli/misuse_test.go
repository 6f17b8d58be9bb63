package cli

import (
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
		"board sign post":                   "--as",
		"hive key --as no/good":             "name",
	} {
		result := u.try("", strings.Fields(command)...)
		failed(t, result, cause)
		wire.Equal(t, "the exit code of "+command, result.Code, 2)
	}
	for _, command := range []string{"discover", "bench", "board read"} {
		result := node.Run(t, nil, "", append(strings.Fields(command), "--url", "ftp://127.0.0.1")...)
		failed(t, result, "not an http")
		wire.Equal(t, "the exit code of "+command, result.Code, 2)
	}
}

func TestAdminNamesTheFlagOfAProtocolThatIsOff(t *testing.T) {
	n, _, _ := swarm(t)
	for name, command := range map[string]string{"board": "reports", "hive": "list-members", "hits": "list-keys"} {
		failed(t, node.Run(t, nil, "", "admin", "--data", n.Data, name, command), "--"+name+" HOST:PORT")
	}
}
