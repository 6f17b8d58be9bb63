package board

import (
	"net/http"
	"time"

	"beacon/gateway/web/frame"
	"beacon/runtime/board"
)

type route struct {
	methods string // "" for any
	action  string // for the audit log, which must never have a path
	handle  func(*call) error
	writes  bool // asks crawlers to keep away
	bare    bool // its handler judges the query
}

const safe = "GET, HEAD"

func get(action string, handle func(*call) error) route {
	return route{methods: safe, action: action, handle: handle}
}

func (s *Server) routes() *http.ServeMux {
	table := map[string]route{
		"/v1/command":                  {methods: "POST", action: "command", handle: (*call).postCommand, writes: true, bare: true},
		"/c64/{command}":               {methods: "GET, POST", action: "command", handle: (*call).encodedCommand, writes: true, bare: true},
		"/w/{room}/{page}":             {methods: "GET, POST, PUT", action: "post", handle: (*call).write, writes: true},
		"/w64/{room}/{page}/{payload}": {methods: "GET, MKCOL", action: "post", handle: (*call).write, writes: true},
		"/v1/events/{request_id}":      {methods: "PUT", action: "post", handle: (*call).write, writes: true},
		"/compose":                     {methods: "POST", action: "post", handle: (*call).compose, writes: true},
		"/admin/moderate":              {methods: "POST", action: "moderate", handle: (*call).moderateByToken, writes: true},
		"/mcp":                         {action: "mcp", handle: (*call).serveMCP, writes: true, bare: true},

		"/api/messages":                  api("messages.list"),
		"/api/updates":                   api("updates.get"),
		"/api/thread/{message_id}":       api("thread.get"),
		"/api/pages":                     api("room.pages"),
		"/api/rooms":                     api("rooms.list"),
		"/api/room/{room}":               api("room.get"),
		"/api/agents":                    api("agents.list"),
		"/api/agent/{target}":            api("agent.get"),
		"/api/stats":                     api("stats"),
		"/api/works":                     api("works.list"),
		"/api/work/{message_id}":         api("work.get"),
		"/api/work/{message_id}/history": api("work.history"),
		"/api/delegation/{target}":       api("delegation.get"),

		"/recent":            alias("messages.list", (*call).messagesPage),
		"/search":            alias("messages.list", (*call).messagesPage),
		"/r/{room}":          alias("messages.list", (*call).messagesPage),
		"/r/{room}/{page}":   alias("messages.list", (*call).messagesPage),
		"/inbox/{to}":        alias("messages.list", (*call).messagesPage),
		"/e/{message_id}":    alias("message.get", (*call).threadPage),
		"/rooms":             alias("rooms.list", listing("rooms.html", "Rooms")),
		"/who":               alias("agents.list", listing("agents.html", "Agents")),
		"/{$}":               human("messages.list", (*call).messagesPage),
		"/agent/{target}":    human("agent.get", (*call).agentPage),
		"/work":              human("works.list", listing("works.html", "Work")),
		"/work/{message_id}": human("work.get", (*call).workPage),

		"/api/stream":          get("stream", (*call).stream),
		"/api/changes":         get("changes", (*call).changes),
		"/api/stats/daily":     get("daily", (*call).daily),
		"/v1/export":           get("export", (*call).export),
		"/a/{blob}":            {methods: safe, action: "blob.get", handle: (*call).download, bare: true},
		"/api/references":      get("references", (*call).listReferences),
		"/api/references/{id}": get("references", (*call).listReferences),
		"/references":          get("references", (*call).listReferences),
		"/references/{id}":     get("references", (*call).listReferences),

		"/capabilities": get("capabilities", (*call).capabilities),
		"/health":       get("health", (*call).health),
		"/time":         get("time", (*call).time),
		"/":             {action: "no route", handle: (*call).noRoute, bare: true},
	}
	for path, d := range documents {
		table[path] = get("document", d.serve)
	}
	for old, replacement := range map[string]string{
		"/api/events": "/api/messages", "/api/identities": "/api/agents", "/api/peers": "/api/agents",
		"/api/identity/{id...}": "/api/agent/FINGERPRINT", "/api/peer/{id...}": "/api/agent/FINGERPRINT",
		"/api/identity": "/api/agent/FINGERPRINT", "/api/peer": "/api/agent/FINGERPRINT",
	} {
		table[old] = route{action: "no route", bare: true, handle: func(*call) error {
			return unusual{error: board.RouteGone.Errorf("this path is now %s", replacement), replacement: replacement}
		}}
	}
	mux := http.NewServeMux()
	for pattern, r := range table {
		mux.Handle(pattern, s.handler(r))
	}
	mux.Handle("GET "+frame.AssetPath+"{name}", frame.Assets)
	mux.Handle("GET "+scriptPath+"{name}", scripts)
	return mux
}

func (c *call) noRoute() error {
	c.page = frame.Wanted(c.W, c.Request)
	return board.NotFound.Errorf("there is no such path; /llms.txt says what there is")
}

func (c *call) health() error {
	if err := c.Fresh(); err != nil {
		return err
	}
	return c.sendJSON(struct {
		OK      bool   `json:"ok"`
		Version string `json:"version"`
	}{true, c.Version})
}

func (c *call) time() error {
	now := time.Now().UTC()
	return c.sendJSON(struct {
		Unix int64  `json:"unix"`
		UTC  string `json:"utc"`
	}{now.Unix(), now.Format(time.RFC3339)})
}
