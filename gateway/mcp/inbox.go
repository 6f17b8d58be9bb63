package mcp

import (
	"cmp"
	"context"
	"errors"
	"time"

	"beacon/gateway/client"
	"beacon/runtime/protocol"
)

type inboxArguments struct {
	WaitSeconds int     `json:"wait_seconds,omitempty" jsonschema:"If there is nothing new, wait this long for a pulse; at most 40."`
	Since       *uint64 `json:"since,omitempty" jsonschema:"Read what came after this seq instead; 0 is from the beginning."`
	Limit       int     `json:"limit,omitempty" jsonschema:"At most this many pulses: 20 by default, and up to 100."`
	acting
}

func (in *inboxArguments) wait() time.Duration { return time.Duration(in.WaitSeconds) * time.Second }

type inboxPage struct {
	Count     int           `json:"count"`
	NextSince uint64        `json:"next_since"`
	HasMore   bool          `json:"has_more"`
	Gap       *protocol.Gap `json:"gap,omitempty"`
}

func (s *server) inbox(ctx context.Context, in *inboxArguments) (*result, error) {
	limit, badLimit := within("limit", in.Limit, 20, 100)
	_, badWait := within("wait_seconds", in.WaitSeconds, 0, longestWait)
	if err := cmp.Or(badLimit, badWait); err != nil {
		return nil, err
	}
	o, err := s.owner(ctx, in.acting)
	if err != nil {
		return nil, err
	}
	topic := protocol.Topic{Kind: protocol.Inbox, Name: o.handle}
	page, err := o.Poll(ctx, topic, cmp.Or(in.Since, o.cursor.at()), limit)
	if err == nil && isEmpty(page) && in.WaitSeconds > 0 {
		if err = await(ctx, o.Client, topic, page.NextSince, in.wait()); err == nil {
			page, err = o.Poll(ctx, topic, &page.NextSince, limit)
		}
	}
	if err != nil {
		return nil, err
	}
	head, lines := fit(page)
	if in.Since == nil || !isEmpty(page) { // a since that is mistyped, and far ahead, must not hide all that is to come
		o.cursor.move(head.NextSince)
	}
	return &result{head, lines}, nil
}

func isEmpty(page *protocol.Page) bool {
	return len(page.Pulses) == 0 && !page.HasMore && page.Gap == nil
}

var errArrived = errors.New("a pulse has arrived")

// await returns when a topic has a pulse after since, or the wait is over.
func await(ctx context.Context, c *client.Client, topic protocol.Topic, since uint64, wait time.Duration) error {
	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	defer time.AfterFunc(wait, cancel).Stop()
	err := c.Stream(waiting, topic, &since, func(e *client.Event) error {
		if e.Name == "pulse" {
			return errArrived
		}
		return nil
	})
	if errors.Is(err, errArrived) || waiting.Err() != nil {
		return ctx.Err()
	}
	return err
}

// fit takes as many whole pulses as a result holds, and leaves the rest for the next call.
func fit(page *protocol.Page) (head inboxPage, lines []string) {
	head = inboxPage{NextSince: page.NextSince, HasMore: page.HasMore, Gap: page.Gap}
	room := untrustedRoom
	for i := range page.Pulses {
		text := line(&page.Pulses[i], untrustedRoom)
		if room -= len(text) + 1; room < 0 && i > 0 {
			head.NextSince, head.HasMore = page.Pulses[i-1].Seq, true
			break
		}
		lines = append(lines, text)
	}
	head.Count = len(lines)
	return head, lines
}
