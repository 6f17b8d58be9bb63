// Command hive times the Hive relay: durable acknowledgements against bare signature checks, and reads as the stored
// events grow tenfold.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/go-json-experiment/json"
	"github.com/gorilla/websocket"

	"beacon/bench/host"
	"beacon/bench/load"
	"beacon/persistence/folder"
	"beacon/runtime/nostr"
)

type options struct {
	Events  int    `default:"12800" help:"Events in each timing of a rate; 0 for none."`
	Stored  int    `default:"1000000" help:"Events in the large store; 0 for none. The small one has a tenth."`
	Rounds  int    `default:"3" help:"Timings of each figure, of which the median counts."`
	Profile string `placeholder:"FILE" help:"Save the node's CPU profile of the first workload's last timing."`

	binary string
}

func (o *options) Validate() error {
	if o.Rounds < 1 || o.Events != 0 && o.Events < clients || o.Stored != 0 && o.Stored < leastStored {
		return fmt.Errorf("--rounds is at least 1, --events %d, and --stored %d", clients, leastStored)
	}
	return nil
}

func main() {
	var o options
	host.Main(&o, o.run, kong.Name("hive"), kong.Description("Time the Hive relay. Example: go run ./bench/hive --stored 100000"))
}

func (o *options) run(ctx context.Context, binary string) (err error) {
	o.binary = binary
	fmt.Printf("%s.\n", host.Hardware())
	if o.Events > 0 {
		err = o.writes(ctx)
	}
	if o.Stored > 0 && err == nil {
		err = o.reads(ctx)
	}
	return err
}

// relay is a node with an open community. Its Server's address is that of the Beacon listener.
type relay struct {
	*host.Server
	url string
}

var servingHive = regexp.MustCompile(`Serving hive on http://(\S+)\n`)

// start sets a rate that no sender reaches, so that the buckets still do their work.
func (o *options) start(ctx context.Context, server *host.Server) (*relay, error) {
	if err := server.Start(ctx, servingHive, o.binary, "serve", "--data", server.Data(), "--listen", "127.0.0.1:0",
		"--hive", "127.0.0.1:0", "--limit", "hive_events_per_min=100000000", "--limit", "hive_burst=1000000"); err != nil {
		return nil, err
	}
	r := &relay{server, server.URL()}
	url, err := folder.RunningURL(server.Data())
	server.Address = strings.TrimPrefix(url, "http://")
	return r, err
}

func (r *relay) connect(ctx context.Context, key *nostr.Key) (*load.Socket, error) {
	socket, err := load.DialSocket(ctx, r.url, nil, nil)
	if err != nil {
		return nil, err
	}
	var challenge [2]string
	text, err := socket.Next()
	if err = errors.Join(err, json.Unmarshal(text, &challenge)); err == nil {
		err = socket.Send(websocket.TextMessage, frame("AUTH", key.Answer(time.Now(), r.url, challenge[1])))
	}
	if err == nil {
		err = acknowledged(socket)
	}
	context.AfterFunc(ctx, func() { _ = socket.Close() })
	return socket, socket.Ready(err)
}

func frame(verb string, e *nostr.Event) []byte {
	return append(e.AppendJSON([]byte(`["`+verb+`",`)), ']')
}

var web = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}

// request is signed when it is made, so that a timing can leave that out.
func (r *relay) request(ctx context.Context, key *nostr.Key, method, path string, body []byte) *http.Request {
	request, _ := http.NewRequestWithContext(ctx, method, r.url+path, bytes.NewReader(body))
	if method == http.MethodPost {
		request.Header.Set("Authorization", key.Authorization(time.Now(), method, r.url+path, body))
	}
	return request
}

func fetch(request *http.Request) ([]byte, error) {
	response, err := web.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the relay said %s", text)
	}
	return text, err
}

// acknowledged fails for a duplicate too, which would have cost the relay less.
func acknowledged(socket *load.Socket) error {
	text, err := socket.Next()
	if err == nil && !strings.HasSuffix(string(text), `",true,""]`) {
		err = fmt.Errorf("the relay said %s", text)
	}
	return err
}
