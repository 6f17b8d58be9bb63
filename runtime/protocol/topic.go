package protocol

import "strings"

// TopicKind is one of the four things that a reader can follow.
type TopicKind uint8

// The kinds of topic. The values are part of the storage format.
const (
	Firehose TopicKind = iota
	Emissions
	Channel
	Inbox
)

var topicKinds = [...]string{"firehose", "emissions", "channel", "inbox"}

// Topic is a sequence of pulses. Name is a beacon's handle or a channel's name.
type Topic struct {
	Kind TopicKind
	Name string
}

// String gives "firehose", or the kind and name with a colon between. It needs no escaping in JSON.
func (t Topic) String() string {
	if t.Kind == Firehose {
		return topicKinds[Firehose]
	}
	return topicKinds[t.Kind] + ":" + t.Name
}

// ParseTopic is the inverse of String.
func ParseTopic(text string) (Topic, error) {
	prefix, name, _ := strings.Cut(Fold(text), ":")
	for kind, word := range topicKinds {
		topic := Topic{TopicKind(kind), name}
		if word == prefix && (topic.Kind == Firehose && name == "" || topic.Kind != Firehose && slug(name, 260, true)) {
			return topic, nil
		}
	}
	return Topic{}, Invalid("topic", "must be inbox:<handle>, emissions:<handle>, channel:<name> or firehose, not %.64q", text)
}
