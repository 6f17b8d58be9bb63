package examples

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"beacon/tests/wire"
)

const (
	tasks   = 20
	timeout = time.Second
	forever = "3600" // seconds for a task, so that a kill finds the worker in the middle of one
)

func TestTasks(t *testing.T) {
	e := open(t, "tasks")
	coordinate := func() *program {
		return e.start("coordinator.py", "--tasks", fmt.Sprint(tasks), "--timeout", fmt.Sprint(timeout.Seconds()))
	}
	worker := func(name, seconds string) *program {
		return e.start("worker.mjs", "--name", name, "--seconds", seconds)
	}
	await := func(kind, path, name string) {
		t.Helper()
		e.until("a "+kind+" of "+name, func() bool {
			return slices.ContainsFunc(e.wire.Pulses("/v1/firehose"), func(p wire.Value) bool { return p.Is("kind", kind) && p.Is(path, name) })
		})
	}

	doomed, phoenix := worker("doomed", forever), worker("phoenix", forever)
	e.until("a worker to come before the coordinator", func() bool { return e.wire.Get("/v1/beacons/doomed").Status == 200 })
	coordinator := coordinate()
	await("task", "payload.worker", "doomed")
	await("task", "payload.worker", "phoenix")
	worker("steady", "0.05")
	await("result", "from_handle", "steady")

	e.node.Kill()
	coordinator.kill()
	phoenix.kill()
	coordinator = coordinate() // before its node
	worker("phoenix", "0.05")
	e.revive()
	await("result", "from_handle", "phoenix")
	doomed.kill()

	verdict := fmt.Sprintf("All %d tasks are done. The squares add up to %d.", tasks, (tasks-1)*tasks*(2*tasks-1)/6)
	if output := e.finish(coordinator, 0); !strings.Contains(output, verdict) {
		t.Errorf("the coordinator said:\n%s", output)
	}
	checkTasks(t, e.wire.Pulses("/v1/firehose"))
}

// checkTasks wants a right result for each task, from a worker that was given it, and a task to move only after its
// holder has been silent for the timeout. So it holds however slow the machine is.
func checkTasks(t *testing.T, log []wire.Value) {
	holders, done := map[int64]string{}, map[int64]bool{}
	given := map[string][]int64{} // and not yet answered
	spoke, lapsed := map[string]time.Time{}, map[string]bool{}
	for _, pulse := range log {
		now, err := time.Parse(time.RFC3339, pulse.Str("ts"))
		must(t, err)
		for worker, at := range spoke {
			lapsed[worker] = lapsed[worker] || now.Sub(at) >= timeout
		}
		from := pulse.Str("from_handle")
		spoke[from] = now
		switch pulse.Str("kind") {
		case "task":
			task, worker := pulse.Int("payload.task"), pulse.Str("payload.worker")
			if holder := holders[task]; holder != "" && !lapsed[holder] {
				t.Errorf("task %d went to %s, though %s was never silent", task, worker, holder)
			}
			holders[task], given[worker] = worker, append(given[worker], task)
		case "result":
			if len(given[from]) == 0 {
				t.Fatalf("nobody asked for %s", pulse)
			}
			task := given[from][0]
			pulse.Want("payload", wire.Object{"task": task, "square": task * task})
			done[task], given[from] = true, given[from][1:]
		}
	}
	wire.Equal(t, "the tasks with a result", len(done), tasks)
	if len(given["doomed"]) == 0 {
		t.Error("the dead worker left no task to reassign")
	}
}
