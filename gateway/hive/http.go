package hive

import (
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gorilla/websocket"

	community "beacon/actors/hive"
	"beacon/gateway/edge"
	"beacon/persistence/hivestore"
	"beacon/runtime/hive"
	"beacon/runtime/nostr"
	"beacon/runtime/protocol"
)

// access is who may call a route.
type access int

const (
	anyone  access = iota
	readers        // members, or anyone on this machine if the community is open
	proved         // those, and only with NIP-98
)

type route struct {
	pattern string
	access  access
	handle  func(*call) error
}

func routes() []route {
	return append([]route{
		{"GET /{$}", anyone, (*call).root},
		{"POST /events", proved, (*call).event},
		{"POST /query", proved, (*call).query},
		{"/", anyone, (*call).noRoute},
	}, foldRoutes()...)
}

// call is one HTTP request on its way through a handler.
type call struct {
	edge.Call
	relay *Relay
	proof *nostr.Event
	keys  []string // the one that proof is by
}

// ServeHTTP implements http.Handler. Nothing is authorised by cookie, so a page of any origin may ask.
func (r *Relay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	header := w.Header()
	header.Set("Access-Control-Allow-Origin", "*")
	header.Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Accept")
	header.Set("Access-Control-Allow-Methods", "GET, POST, OPTIONS")
	edge.SetDefaults(header)
	if request.Method == http.MethodOptions {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	if u := request.URL; u.Path != "/" && strings.HasSuffix(u.EscapedPath(), "/") {
		u.Path, u.RawPath = strings.TrimSuffix(u.Path, "/"), strings.TrimSuffix(u.RawPath, "/")
	}
	r.mux.ServeHTTP(w, request)
}

func (r *Relay) handler(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		c := &call{Call: r.Begin(w, request), relay: r}
		defer c.End()
		err := c.Enter()
		if err == nil {
			err = c.admit(route.access)
		}
		if err == nil {
			err = route.handle(c)
		}
		if r.note(c.From, c.keys, route.pattern, err); err != nil {
			c.refuse(err)
		}
	}
}

func (c *call) admit(needed access) error {
	open := c.relay.config.Open
	if open && (needed != anyone || websocket.IsWebSocketUpgrade(c.Request)) {
		if err := checkLocal(c.Request); err != nil {
			return err
		}
	}
	if needed == proved || needed == readers && !open {
		return c.identify()
	}
	return nil
}

func (c *call) refuse(err error) {
	refusal := edge.Refusal(err)
	reason, status := nostr.Explain(refusal)
	if c.RetryAfter(refusal.Detail.RetryAfter); status == http.StatusUnauthorized {
		c.W.Header().Set("WWW-Authenticate", "Nostr")
	}
	_ = c.Reply(status, hive.Failure{Error: reason})
}

func (c *call) body() ([]byte, error) {
	body, err := c.ReadBody(protocol.MessageBytes)
	if err != nil {
		return nil, err
	}
	if !c.proof.Covers(body) {
		return nil, nostr.AuthRequired.Errorf("the payload tag is not the SHA-256 of this request's body")
	}
	return protocol.TrimBOM(body), nil
}

func (c *call) noRoute() error {
	return protocol.NotFound.Errorf("there is no %.10s %.100q; this relay has POST /events, POST /query, and GET /hive for its folds", c.Method, c.URL.Path)
}

func (c *call) root() error {
	if websocket.IsWebSocketUpgrade(c.Request) {
		return c.socket()
	}
	media := edge.JSON
	if strings.Contains(c.Header.Get("Accept"), "application/nostr+json") {
		media = edge.Media{"application/nostr+json"}
	}
	r, skew := c.relay, int(hive.Skew.Seconds())
	self, limit := community.RelayKey(r.Notary).Public, r.Limits.Get
	information, err := edge.Encode(hive.Information{
		Name: string(r.Notary.Domain), Description: "A Hive community", Self: self, Pubkey: self,
		SupportedNIPs: []int{1, 11, 29, 42, 98}, Software: "beacon", Version: r.Version,
		Limitation: hive.Limitation{
			MaxMessageLength: limit(protocol.MessageBytes), MaxSubscriptions: limit(protocol.HiveSubscriptions),
			MaxFilters: limit(protocol.HiveFilters), MaxLimit: limit(protocol.HiveResults), DefaultLimit: limit(protocol.HiveResults),
			MaxSubIDLength: maxSubscriptionID, MaxEventTags: limit(protocol.HiveTags),
			AuthRequired: true, RestrictedWrites: !r.config.Open, CreatedAtLower: skew, CreatedAtUpper: skew,
		},
	})
	if err != nil {
		return err
	}
	return c.Answer(http.StatusOK, media, append(information, '\n'))
}

func (c *call) event() error {
	body, err := c.body()
	if err != nil {
		return err
	}
	s, err := c.relay.screen(body, c.keys)
	if err != nil {
		return err
	}
	verdicts, err := c.relay.publish(c.Context(), []community.Submission{s}, len(body))
	if err != nil {
		return err
	}
	if verdicts[0].Refusal != nil {
		return verdicts[0].Refusal
	}
	return c.Reply(http.StatusOK, hive.Receipt{EventID: s.Event.ID, Accepted: true, Message: verdicts[0].Note})
}

// pieceBytes is how much of a long reply is read at once, and held while it is written.
const pieceBytes = 128 << 10

func (c *call) query() error {
	body, err := c.body()
	if err != nil {
		return err
	}
	var texts []jsontext.Value
	if json.Unmarshal(body, &texts) != nil {
		return nostr.Invalid.Errorf("the body must be a JSON array of filters")
	}
	filters, err := parseFilters(texts, c.relay.Limits)
	if err != nil {
		return err
	}
	seqs, err := read(c.Context(), c.relay, c.keys, func(view hivestore.View) ([]uint64, error) { return view.Query(filters, c.relay.Limits) })
	if err == nil {
		c.sendEvents(seqs)
	}
	return err
}

// sendEvents holds no view while it writes. If the disk fails it breaks the connection, so no reply looks whole.
func (c *call) sendEvents(seqs []uint64) {
	c.W.Header()["Content-Type"] = edge.JSON
	piece, separator := []byte("["), ""
	for len(seqs) > 0 {
		full, err := hivestore.Read(c.relay.Store, func(view hivestore.View) (bool, error) {
			for ; len(seqs) > 0 && len(piece) < pieceBytes; seqs = seqs[1:] {
				if record := view.Load(seqs[0]); record != nil {
					piece, separator = append(append(piece, separator...), record.JSON...), ","
				}
			}
			return len(seqs) > 0, nil
		})
		if full {
			_, err = c.W.Write(piece)
			piece = piece[:0]
		}
		if err != nil {
			panic(http.ErrAbortHandler)
		}
	}
	_, _ = c.W.Write(append(piece, "]\n"...))
}
