package directory

import (
	"context"
	"testing"
	"time"

	"beacon/persistence/store"
	"beacon/runtime/protocol"
	"beacon/runtime/system"
)

func TestAPanicFailsOneQuestionHoweverOftenItHappens(t *testing.T) {
	db := system.Must(store.Open(t.TempDir()))
	defer db.Close()
	d := Start(system.New(), db)
	defer d.Stop()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	for range 12 {
		if _, err := ask(ctx, d, func(*index) bool { panic("broken") }); protocol.CodeOf(err) != protocol.Unavailable || ctx.Err() != nil {
			t.Fatalf("the caller got %v", err)
		}
		if loaded, err := ask(ctx, d, func(x *index) bool { return x != nil }); !loaded {
			t.Fatalf("the next caller got %v", err)
		}
	}
}
