package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"beacon/bench/host"
	"beacon/bench/load"
	"beacon/gateway/client"
	"beacon/runtime/protocol"
)

// pulses returns some to send in a cycle, and how many of that size make a timing of about a second.
func (l *lab) pulses(to string, size int) (_ []client.Pulse, enough int) {
	pulses := make([]client.Pulse, 64)
	for i := range pulses {
		pulses[i] = client.Pulse{To: to, Kind: load.Kind, Payload: jsontext.Value(load.Payload(i, size))}
	}
	return pulses, max(10, int(l.Seconds*float64(min(10_000, 32<<20/size))))
}

// bulk times one call that handles many pulses.
func (l *lab) bulk(measure string, pulses int, call func() error) {
	r := l.profiled(measure, func() (load.Result, error) {
		return load.Calls{Count: 1}.Repeat(l.ctx, func(int, int) error { return call() })
	})
	l.report(measure, float64(pulses)/r.Seconds, "pulses/s")
}

// goClient signs as it goes, and adds keys, as it does for its users.
func goClient(l *lab) {
	for _, size := range []int{256, largest} {
		m, channel := l.acquire(1, nil)[0], load.Name()
		pulses, enough := l.pulses("channel:"+channel, size)
		for _, workers := range []int{1, 16} {
			l.repeat(fmt.Sprintf("Send from %d goroutines, %d B", workers, size), load.Calls{Workers: workers}, func(_, n int) error {
				_, err := m.Send(l.ctx, m.Handle, pulses[n%len(pulses)])
				return err
			})
		}
		l.time(fmt.Sprintf("SendBatch of %d, %d B", len(pulses), size), func() error {
			ack, err := m.SendBatch(l.ctx, m.Handle, pulses)
			for i := 0; err == nil && i < len(pulses); i++ {
				if refusal := ack.Results[i].Error; refusal != nil {
					err = refusal
				}
			}
			return err
		})
		l.bulk(fmt.Sprintf("Sender, 512 in flight, %d B", size), enough, func() error { return l.pipeline(m, pulses, enough) })
		l.bulk(fmt.Sprintf("Stream replayed and decoded, %d B", size), enough, func() error { return l.stream(m, channel, enough) })
	}
}

func (l *lab) pipeline(m load.Member, pulses []client.Pulse, total int) error {
	sender, err := m.NewSender(l.ctx, m.Handle, 512)
	if err != nil {
		return err
	}
	var refusal error
	for n := 0; n < total && err == nil; n++ {
		err = sender.Send(pulses[n%len(pulses)], func(_ client.Reply, err error) { refusal = cmp.Or(refusal, err) })
	}
	closed := sender.Close()
	return cmp.Or(err, closed, refusal)
}

func (l *lab) stream(m load.Member, channel string, total int) error {
	enough := errors.New("enough")
	err := m.Stream(l.ctx, protocol.Topic{Kind: protocol.Channel, Name: channel}, new(uint64), func(e *client.Event) error {
		if e.Name == "heartbeat" {
			return fmt.Errorf("%d pulses never came", total)
		} else if e.Name != "pulse" {
			return nil
		}
		_, err := e.Pulse()
		if total--; total == 0 {
			return cmp.Or(err, enough)
		}
		return err
	})
	if errors.Is(err, enough) {
		return nil
	}
	return err
}

// command runs the command line, and returns how many lines it printed.
func (l *lab) command(input []byte, args ...string) (int, error) {
	ctx, cancel := context.WithTimeout(l.ctx, time.Minute+60*l.span())
	defer cancel()
	command := host.Command(ctx, l.binary, append(args, "--json", "--url", l.URL(), "--keys", filepath.Join(l.Dir, "keys"))...)
	var complaint bytes.Buffer
	command.Stdin, command.Stderr = bytes.NewReader(input), &complaint
	output, err := command.Output()
	if err != nil {
		return 0, fmt.Errorf("beacon %s: %w: %.300s", args[0], err, &complaint)
	}
	return bytes.Count(output, []byte("\n")), nil
}

func commandLine(l *lab) {
	run := func(lines int, input []byte, args ...string) func() error {
		return func() error {
			printed, err := l.command(input, args...)
			return cmp.Or(err, expect("lines", printed, lines))
		}
	}
	l.check(run(1, nil, "acquire", "alice")())
	l.time("beacon pulse, one process each", run(1, nil, "pulse", "alice", "--kind", load.Kind, string(load.Payload(0, 256))))
	for _, size := range []int{256, largest} {
		to := "channel:" + load.Name()
		_, enough := l.pulses(to, size)
		var input []byte
		for n := range enough {
			input = fmt.Appendf(input, `{"payload":%s}`+"\n", load.Payload(n, size))
		}
		l.bulk(fmt.Sprintf("beacon pulse from standard input, %d B", size), enough, run(enough, input, "pulse", "alice", "-", "--kind", load.Kind, "--to", to))
		l.bulk(fmt.Sprintf("beacon tail --since 0, %d B", size), enough, run(enough, nil, "tail", to, "--since", "0", "-n", fmt.Sprint(enough)))
	}
}
