package bee

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/go-json-experiment/json"

	"beacon/persistence/folder"
	"beacon/runtime/nostr"
)

const (
	// lookBack is how far back a new bee reads.
	lookBack = 10 * time.Minute
	// maxAnswered is how many intents a bee remembers.
	maxAnswered = 10_000
)

// memory is what a bee keeps across restarts, for one relay.
type memory struct {
	file string

	Cursor   uint64          `json:"cursor"`
	Answered []string        `json:"answered"` // hashes of a beneficiary and an intent, oldest first
	Offered  map[string]bool `json:"offered"`  // of the open sessions
	Day      int64           `json:"day"`
	Spent    map[string]int  `json:"spent"` // on that day, by type of message
	Outbox   []letter        `json:"outbox"`
}

// letter is a message that the relay may not have. It is signed already, so a second sending is a duplicate.
type letter struct {
	Type  string       `json:"type"`
	Event *nostr.Event `json:"event"`
}

func recall(file string) (*memory, error) {
	m := &memory{file: file, Cursor: uint64(time.Now().Add(-lookBack).UnixMicro()), Offered: map[string]bool{}}
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return m, m.save()
	}
	if err == nil {
		err = json.Unmarshal(text, m)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the bee's memory in %s: %w", file, err)
	}
	return m, nil
}

func (m *memory) remember(mark string) {
	m.Answered = append(m.Answered[max(0, len(m.Answered)+1-maxAnswered):], mark)
}

func (m *memory) save() error {
	text, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return folder.Replace(m.file, text)
}
