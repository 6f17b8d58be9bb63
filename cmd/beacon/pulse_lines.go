package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"beacon/gateway/client"
	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

const linesInFlight = 512

// sendLines sends every line that it can, in order, and names each one that it cannot.
func (c *pulseCommand) sendLines(ctx context.Context, node *client.Client, flags client.Pulse, input io.Reader) error {
	if c.IdempotencyKey != "" {
		return misuse{errors.New("--idempotency-key is for one pulse; give each line an idempotency_key of its own")}
	}
	defaults, err := canon.Of(flags)
	if err != nil {
		return err
	}
	sender, err := node.NewSender(ctx, c.Beacon, linesInFlight)
	if err != nil {
		return err
	}
	results := &lineResults{json: c.JSON}
	lines := bufio.NewScanner(interruptible(ctx, input))
	lines.Buffer(make([]byte, 64<<10), maxInput)
	for n := 1; lines.Scan() && !sender.Stopped(); n++ {
		if len(bytes.TrimSpace(protocol.TrimBOM(lines.Bytes()))) == 0 {
			continue
		}
		pulse, err := withDefaults(lines.Bytes(), defaults)
		if err == nil {
			err = sender.Send(pulse, func(reply client.Reply, err error) { results.add(n, reply, err) })
		}
		if protocol.CodeOf(err) == protocol.BadRequest {
			err = fmt.Errorf(`%w (each line is one whole pulse, such as {"kind":"reading","payload":{…}})`, err)
		}
		if err != nil {
			results.add(n, nil, err)
		}
	}
	return cmp.Or(sender.Close(), lines.Err(), results.summary())
}

// withDefaults adds to a line's pulse the members of defaults that it lacks.
func withDefaults(line, defaults []byte) (jsontext.Value, error) {
	pulse, err := protocol.Canonical(line)
	if err != nil {
		return nil, err
	}
	var added []byte
	for name, value := range canon.Members(defaults) {
		if canon.Member(pulse, string(name)) == nil {
			added = fmt.Appendf(added, `,"%s":%s`, name, value)
		}
	}
	if len(pulse) == len("{}") {
		added = bytes.TrimPrefix(added, []byte(","))
	}
	return append(append(pulse[:len(pulse)-1], added...), '}'), nil
}

type lineResults struct {
	json          bool
	mu            sync.Mutex
	sent, refused int
}

func (r *lineResults) add(line int, reply client.Reply, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		r.refused++
		report(fmt.Errorf("line %d: %w", line, err))
		return
	}
	if r.sent++; r.json {
		_, _ = stdout.Write(append(appendInert(nil, reply), '\n'))
	}
}

func (r *lineResults) summary() error {
	if !r.json {
		say("Sent %s", plural(r.sent, "pulse", "pulses"))
	}
	if r.refused > 0 {
		return fmt.Errorf("%s not sent", plural(r.refused, "line was", "lines were"))
	}
	return nil
}
