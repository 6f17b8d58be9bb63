package remoting

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/asynkron/protoactor-go/actor"

	"beacon/actors/wave"
	"beacon/runtime/protocol"
	"beacon/runtime/system"
)

// lossy stands under an actor's name, and passes on every envelope but one that it is told to lose.
type lossy struct {
	to     *actor.PID
	losing atomic.Bool
	lost   chan struct{}
}

func (l *lossy) Receive(ctx actor.Context) {
	if e, ok := ctx.Message().(*envelope); ok && l.losing.CompareAndSwap(true, false) {
		close(l.lost)
	} else if ok {
		ctx.Send(l.to, e)
	}
}

// openLossy opens a session between a real uplink and a real desk, and returns the way to each by its name.
func openLossy(t *testing.T, host *Host) (*Session, map[string]*lossy) {
	actors := system.New()
	t.Cleanup(actors.Shutdown)
	n := &Node{root: actors.Root, address: actors.Address()}
	n.desk = n.root.Spawn(system.Props(func() actor.Actor { return &desk{node: n} }))
	n.uplink = n.root.Spawn(system.Props(func() actor.Actor { return &uplink{node: n} }))
	ways := map[string]*lossy{deskName: {to: n.desk}, uplinkName: {to: n.uplink}}
	for name, way := range ways {
		way.lost = make(chan struct{})
		system.Must(n.root.SpawnNamed(system.Props(func() actor.Actor { return way }), name))
	}
	n.Serve(host)
	s, err := n.Open(t.Context(), n.address, nil)
	if err != nil {
		t.Fatal(err)
	}
	return s, ways
}

// A cut connection loses all that follows it too, and the session ends by its silence. Only this leaves a gap.
func TestAGapInASessionsEnvelopesEndsIt(t *testing.T) {
	for name, want := range map[string]struct {
		cause   error
		decided int32
	}{deskName: {errEnded, 0}, uplinkName: {errLost, 2}} {
		t.Run("on the way to the "+name, func(t *testing.T) {
			var decided atomic.Int32
			s, ways := openLossy(t, &Host{Submit: func(s *wave.Submit, _ int) {
				decided.Add(1)
				s.Answer(protocol.Forbidden.Errorf("a final verdict"))
			}})
			answered := make(chan error, 2)
			submit := func() { s.Send(wave.Home, &wave.Submit{Answer: func(err error) { answered <- err }}) }

			ways[name].losing.Store(true)
			submit()
			<-ways[name].lost
			submit()
			select {
			case verdict := <-answered:
				t.Fatalf("the request after the gap was answered: %v", verdict)
			case <-s.Over().Done():
			}
			s.Close()
			if cause := context.Cause(s.Over()); !errors.Is(cause, want.cause) || decided.Load() != want.decided || len(answered) > 0 {
				t.Errorf("it ended with %q, %d requests decided and %d answered", cause, decided.Load(), len(answered))
			}
		})
	}
}
