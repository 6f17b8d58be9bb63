package pages

import (
	"hash/fnv"
	"html/template"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"beacon/gateway/web/frame"
	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

var funcs = template.FuncMap{
	"address":    address,
	"isNode":     func(handle string) bool { return protocol.AsNodeSender(handle) != nil },
	"hue":        hue,
	"initial":    func(handle string) string { return strings.ToUpper(handle[:min(1, len(handle))]) },
	"newest":     newest,
	"brief":      brief,
	"pretty":     pretty,
	"given":      func(value jsontext.Value) bool { return !canon.IsNull(value) && string(value) != "{}" },
	"cadence":    cadence,
	"decimal":    func(n float64) string { return strconv.FormatFloat(n, 'f', 2, 64) },
	"count":      func(n *int) int { return *n },
	"tone":       func(word any) string { return tones[word] },
	"statusText": http.StatusText,
	"kinds":      func() []string { return protocol.Kinds },
	"statuses":   func() []string { return protocol.ProposalStatuses },
	"categories": func() []string { return protocol.Categories },
}

// tones gives the class that colours a trust level or a status.
var tones = map[any]string{
	protocol.Established: "good", protocol.Trusted: "good", protocol.Quarantined: "bad", protocol.Banned: "bad",
	protocol.ProposalOpen: "accent", protocol.ProposalUnderReview: "warn", protocol.ProposalAccepted: "good",
	protocol.ProposalDeployed: "good", protocol.ProposalRejected: "bad",
}

// address splits a stored pulse's "to", which may name one of the node's own channels.
func address(to string) (a protocol.Address) {
	switch kind, name, _ := strings.Cut(to, ":"); kind {
	case "beacon":
		a.Beacon = name
	case "channel":
		a.Channel = name
	}
	return a
}

// hue gives a handle one of the stylesheet's eight colours.
func hue(handle string) uint32 {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(handle))
	return hash.Sum32() >> 8 % 8
}

func newest(pulses []protocol.Pulse) []protocol.Pulse {
	pulses = slices.Clone(pulses)
	slices.Reverse(pulses)
	return pulses
}

// brief is the start of a JSON value, without a copy of the rest.
func brief(n int, value []byte) string {
	return frame.Clip(n, string(value[:min(len(value), 4*n+1)]))
}

// prettyBytes bounds indentation, which can multiply a deeply nested value many times.
const prettyBytes = 128 << 10

func pretty(value any) (string, error) {
	compact, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	indented := jsontext.Value(compact).Clone()
	if len(compact) > prettyBytes || indented.Indent(jsontext.WithIndent("  ")) != nil || len(indented) > prettyBytes {
		return string(compact), nil
	}
	return string(indented), nil
}

func cadence(ms float64) string {
	d := time.Duration(ms * float64(time.Millisecond))
	switch {
	case d >= time.Minute:
		d = d.Round(time.Second)
	case d >= time.Second:
		d = d.Round(100 * time.Millisecond)
	case d < time.Millisecond:
		return "<1ms"
	}
	return d.Round(time.Millisecond).String()
}
