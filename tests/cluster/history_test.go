package cluster

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
)

// history is what the clients of a cluster saw.
type history struct {
	began time.Time

	mu       sync.Mutex
	ops      map[string][]porcupine.Operation // by entity
	signed   map[revision]string              // the hashes of the revisions that were acknowledged
	receipts map[pulse]bool
	streams  [][]pulse
	unsure   int
}

type revision struct {
	entity string
	rev    int64
}

type pulse struct {
	Seq  int64  `json:"seq"`
	From string `json:"from_handle"`
	N    int64  `json:"payload"`
}

// op is a call on an entity with one beacon, and its result.
type op struct {
	kind    string // "read", "reshape", "login" or "use"
	key     string // that was used, or that a login gave
	rev     int64  // that was read, or reshaped from
	purpose string // that was read or set
	status  int    // 0 if the outcome is unknown
}

// subject is that entity's state. It begins with the key "first".
type subject struct {
	key, purpose string
	rev          int64
}

// never is when a call with an unknown outcome returned: it may take effect at any time, or after everything else.
const never = math.MaxInt64

var model = porcupine.Model{
	Init: func() any { return subject{key: "first"} },
	Step: func(state, input, _ any) (bool, any) {
		s, o := state.(subject), input.(op)
		switch o.kind {
		case "read":
			return o.rev == s.rev && o.purpose == s.purpose, s
		case "login":
			s.key = o.key
			return true, s
		case "use":
			return (o.status == 401) == (o.key != s.key), s
		}
		switch fits := o.key == s.key && o.rev == s.rev; {
		case o.status == 401:
			return o.key != s.key, s
		case o.status == 409:
			return o.rev != s.rev, s
		case fits:
			return true, subject{s.key, o.purpose, s.rev + 1}
		}
		return false, s
	},
}

func newHistory() *history {
	return &history{began: time.Now(), ops: map[string][]porcupine.Operation{}, signed: map[revision]string{}, receipts: map[pulse]bool{}}
}

func (h *history) now() int64 { return int64(time.Since(h.began)) }

func (h *history) add(entity string, called int64, o op) {
	returned := h.now()
	h.mu.Lock()
	defer h.mu.Unlock()
	if o.status == 0 {
		returned = never
		h.unsure++
	}
	h.ops[entity] = append(h.ops[entity], porcupine.Operation{Input: o, Call: called, Return: returned})
}

// stored is a revision that the nodes have in the end.
type stored struct{ hash, purpose string }

// judge holds the history against what the nodes have in the end.
func (h *history) judge(logs [][]pulse, revisions map[revision]stored) (faults []string) {
	fault := func(format string, args ...any) { faults = append(faults, fmt.Sprintf(format, args...)) }
	for entity, ops := range h.ops {
		// A reshape with an unknown outcome that left no revision did nothing, and would only double the search.
		ops = slices.DeleteFunc(slices.Clone(ops), func(call porcupine.Operation) bool {
			o := call.Input.(op)
			return o.kind == "reshape" && o.status == 0 && revisions[revision{entity, o.rev + 1}].purpose != o.purpose
		})
		if verdict := porcupine.CheckOperationsTimeout(model, ops, time.Minute); verdict != porcupine.Ok {
			fault("porcupine finds the calls on %s %s", entity, verdict)
		}
	}
	for r, hash := range h.signed {
		if revisions[r].hash != hash {
			fault("another revision %d of %s was signed", r.rev, r.entity)
		}
	}
	next, unseen := map[string]int64{}, maps.Clone(h.receipts)
	for i, p := range logs[0] {
		if p.N != next[p.From] || i > 0 && p.Seq <= logs[0][i-1].Seq {
			fault("the log has %+v where %d was due", p, next[p.From])
		}
		next[p.From] = p.N + 1
		delete(unseen, p)
	}
	for p := range unseen {
		fault("%+v has a receipt, and is not in the log", p)
	}
	for i, other := range slices.Concat(logs[1:], h.streams) {
		if !slices.Equal(other, logs[0]) {
			fault("reader %d has other pulses than the log: %d for %d", i, len(other), len(logs[0]))
		}
	}
	return faults[:min(len(faults), 10)]
}

func TestTheCheckerFindsEachPlantedFault(t *testing.T) {
	log := []pulse{{10, "a", 0}, {11, "b", 0}, {12, "a", 1}, {13, "a", 2}}
	then := func(h *history, ops ...op) {
		for _, o := range ops {
			at := int64(2 * len(h.ops["e"]))
			h.ops["e"] = append(h.ops["e"], porcupine.Operation{Input: o, Call: at, Return: at + 1})
		}
	}
	for name, plant := range map[string]func(h *history, logs [][]pulse){
		"":                        func(*history, [][]pulse) {},
		"a stale read":            func(h *history, _ [][]pulse) { then(h, op{kind: "read", status: 200}) },
		"a replaced key works":    func(h *history, _ [][]pulse) { then(h, op{kind: "use", key: "first", status: 200}) },
		"a new key does not":      func(h *history, _ [][]pulse) { then(h, op{kind: "use", key: "second", status: 401}) },
		"two reshapes of one rev": func(h *history, _ [][]pulse) { then(h, op{"reshape", "second", 0, "y", 200}) },
		"two revisions signed":    func(h *history, _ [][]pulse) { h.signed[revision{"e", 1}] = "other" },
		"a receipt without pulse": func(h *history, _ [][]pulse) { h.receipts[pulse{14, "a", 3}] = true },
		"a stream misses one":     func(h *history, _ [][]pulse) { h.streams[0] = slices.Delete(h.streams[0], 1, 2) },
		"a stream repeats one":    func(h *history, _ [][]pulse) { h.streams[0] = slices.Insert(h.streams[0], 1, log[0]) },
		"nodes differ":            func(_ *history, logs [][]pulse) { logs[1][1].Seq++ },
		"a retry is stored twice": func(h *history, logs [][]pulse) {
			twice := append(slices.Clone(log), pulse{14, "a", 2})
			h.streams[0], logs[0], logs[1] = twice, twice, twice
		},
		"a sender's order is lost": func(h *history, logs [][]pulse) {
			swapped := append(slices.Clone(log), pulse{14, "b", 2}, pulse{15, "b", 1})
			h.streams[0], logs[0], logs[1] = swapped, swapped, swapped
		},
	} {
		h, logs := newHistory(), [][]pulse{slices.Clone(log), slices.Clone(log)}
		then(h, op{"reshape", "first", 0, "x", 200}, op{"read", "", 1, "x", 200}, op{kind: "login", key: "second", status: 200})
		h.signed[revision{"e", 1}], h.receipts[log[2]], h.streams = "hash", true, [][]pulse{slices.Clone(log)}
		plant(h, logs)
		if faults := h.judge(logs, map[revision]stored{{"e", 1}: {"hash", "x"}}); (name == "") != (len(faults) == 0) {
			t.Errorf("with %q planted, the checker found %q", name, faults)
		}
	}
}
