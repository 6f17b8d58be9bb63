// Package crash kills the built binary, and checks what it has when it comes back.
package crash

import (
	"testing"

	"beacon/tests/node"
)

func TestMain(m *testing.M) { node.Main(m) }
