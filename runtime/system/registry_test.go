package system_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/asynkron/protoactor-go/actor"

	"beacon/runtime/system"
)

func TestAPassingMessageKeepsAnActorOnlyBriefly(t *testing.T) {
	r := system.NewRegistry(system.New(), func(err error) { t.Error(err) })
	defer r.Stop()
	r.Define("kind", system.Kind{
		IdleSweeps: 10, Passing: func(message any) bool { return message == "passing" },
		Wake: func(string) actor.Actor { return actor.ReceiveFunc(func(actor.Context) {}) },
	})
	r.Send(system.Name{Kind: "kind", Key: "used"}, "work")
	r.Send(system.Name{Kind: "kind", Key: "used"}, "passing")
	r.Send(system.Name{Kind: "kind", Key: "made"}, "passing")
	r.Sweep()
	r.Sweep()
	if awake, _ := r.Census(); awake != 1 {
		t.Errorf("%d are awake", awake)
	}
}

func TestAnIdleActorPassivatesAndNoMessageIsLost(t *testing.T) {
	r := system.NewRegistry(system.New(), func(err error) { t.Error(err) })
	defer r.Stop()
	var wakes atomic.Int64
	var received sync.WaitGroup
	r.Define("kind", system.Kind{IdleSweeps: 1, Wake: func(string) actor.Actor {
		wakes.Add(1)
		return actor.ReceiveFunc(func(ctx actor.Context) {
			if ctx.Message() == "work" {
				received.Done()
			}
		})
	}})
	send := func() {
		received.Add(1)
		r.Send(system.Name{Kind: "kind", Key: "one"}, "work")
	}
	send()
	sweep := func() int {
		r.Sweep()
		awake, _ := r.Census()
		return awake
	}
	if first, second := sweep(), sweep(); first != 1 || second != 0 {
		t.Fatalf("%d awake after part of a period, %d after a whole one", first, second)
	}
	send()
	if wakes.Load() != 2 {
		t.Fatalf("%d wakes", wakes.Load())
	}
	var racing sync.WaitGroup
	racing.Go(func() {
		for range 5000 {
			r.Sweep()
		}
	})
	for range 5000 {
		send()
	}
	racing.Wait()
	received.Wait()
}
