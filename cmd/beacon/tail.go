package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"beacon/gateway/client"
	"beacon/runtime/protocol"
)

type tailCommand struct {
	Topic string `arg:"" help:"Your beacon, for its inbox; or emissions:HANDLE, channel:NAME or firehose."`

	Since *uint64 `placeholder:"SEQ" help:"First replay what came after this seq; 0 is everything. Default: start from now."`
	Count uint    `short:"n" aliases:"limit" placeholder:"N" help:"Stop after this many pulses."`
	readerFlags
}

func (*tailCommand) Help() string {
	return "It reconnects by itself, and misses nothing meanwhile. Example:\n\n\tbeacon tail bob --since 0"
}

var errEnough = errors.New("enough pulses")

func (c *tailCommand) Run(ctx context.Context) error {
	if !strings.Contains(c.Topic, ":") && !strings.EqualFold(c.Topic, "firehose") {
		c.Topic = "inbox:" + c.Topic
	}
	topic, err := protocol.ParseTopic(c.Topic)
	if err != nil {
		return misuse{err}
	}
	if topic.Kind == protocol.Inbox {
		c.As = topic.Name
	}
	node, err := c.as(ctx, c.As)
	if _, stranger := errors.AsType[errNoKey](err); stranger && topic.Kind == protocol.Inbox {
		return fmt.Errorf("%w; or for the channel: tail channel:%s", err, topic.Name)
	}
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(os.Stdout, 64<<10)
	seen, greeted := uint(0), false
	err = node.Stream(ctx, topic, c.Since, func(e *client.Event) error {
		if !greeted {
			greeted = true
			note("Listening to %s", topic)
		}
		if e.Name == "gap" {
			gap, _ := e.Gap()
			note("Gap: the node no longer has the pulses from seq %d to %d", gap.From, gap.To)
		}
		if e.Name == "pulse" {
			if err := c.write(out, e); err != nil {
				return err
			}
			if seen++; seen == c.Count {
				return errEnough
			}
		}
		if e.More {
			return nil
		}
		return out.Flush()
	})
	if errors.Is(err, errEnough) || ctx.Err() != nil {
		err = nil
	}
	return cmp.Or(out.Flush(), err)
}

func (c *tailCommand) write(out *bufio.Writer, e *client.Event) error {
	line := e.Data
	if !c.JSON {
		p, err := e.Pulse()
		if err != nil {
			return err
		}
		if p.Private {
			p.To += " (private)"
		}
		line = fmt.Appendf(nil, "%s  %s -> %s  %s  %s", p.TS, p.FromHandle, p.To, p.Kind, []byte(p.Payload))
	}
	_, err := out.Write(append(appendInert(out.AvailableBuffer(), line), '\n'))
	return err
}
