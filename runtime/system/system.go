// Package system owns the Proto.Actor system, the goroutines that it runs on, and the registry that makes an actor
// exist whenever it is addressed. Shared and Watched are for code that waits on actors without being one.
package system

import (
	"fmt"
	"log/slog"
	"runtime/debug"

	"github.com/asynkron/protoactor-go/actor"
)

// New returns an actor system that logs nothing itself: its own logger prints whole dead letters, keys and private
// pulses included.
func New() *actor.ActorSystem {
	return actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger {
		return slog.New(slog.DiscardHandler)
	}))
}

// Props describes an actor whose panics are logged with their stack before its supervisor hears of them.
func Props(produce actor.Producer, options ...actor.PropsOption) *actor.Props {
	return actor.PropsFromProducer(func() actor.Actor { return traced{produce()} }, append(options, actor.WithDispatcher(dispatcher{}))...)
}

type traced struct{ actor.Actor }

func (t traced) Receive(ctx actor.Context) {
	defer func() {
		if reason := recover(); reason != nil {
			slog.Error("an actor panicked", "actor", fmt.Sprintf("%T", t.Actor), "message", fmt.Sprintf("%T", ctx.Message()),
				"reason", reason, "stack", string(debug.Stack()))
			panic(reason)
		}
	}()
	t.Actor.Receive(ctx)
}

// Must stops an actor that cannot go on, such as one that cannot read its own snapshot. Its supervisor does the rest.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
