// Package pages owns how the Beacon listener's pages look. It is given what the API's queries found, and reads nothing
// itself, so a page can show no more than the JSON does. Every page is whole without its script, which only asks
// for the parts that change.
package pages

import (
	"embed"
	"net/http"

	"beacon/gateway/web/frame"
	"beacon/gateway/web/manual"
	"beacon/runtime/protocol"
)

var (
	//go:embed templates/*.html
	templateFiles embed.FS
	//go:embed assets
	assetFiles embed.FS

	templates = frame.Parse(templateFiles, funcs)
	// Assets serves these pages' own stylesheet and script.
	Assets = frame.NewFiles("/_pages/", assetFiles)
)

// Node is what every page says of the node that served it.
type Node struct{ Domain, Version string }

// View is the content of one page.
type View interface {
	head() (template string, page frame.Page)
}

var (
	nav = []frame.Link{
		{Text: "Beacons", URL: "/beacons"}, {Text: "Channels", URL: "/channels"}, {Text: "Proposals", URL: "/proposals"}, {Text: "Docs", URL: "/docs"},
	}
	footer = []frame.Link{
		{Text: "Charter", URL: "/charter"}, {Text: "llms.txt", URL: "/llms.txt"}, {Text: "OpenAPI", URL: "/openapi.json"},
		{Text: "Discovery", URL: "/.well-known/beacon.json"},
	}
)

// Render returns a whole document.
func Render(node Node, view View) ([]byte, error) {
	template, page := view.head()
	page.Site = frame.Site{Name: "Beacon", Nav: nav, Footer: footer, Note: node.Domain + " · " + node.Version}
	page.Styles, page.Scripts, page.Data = []string{Assets.URL("pages.css")}, []string{Assets.URL("live.mjs")}, view
	return templates.Render(template, page)
}

// Live is the parts of a page that change by themselves. A page has those that concern it.
type Live struct {
	Pulses  []protocol.Pulse // oldest first
	Traffic *Traffic
	Beacons *int // how many the node has, if that is known yet
	Circle  *Circle
}

func (Live) head() (string, frame.Page) { return "live.html", frame.Page{NoIndex: true} }

// SignIn is the form that a node with an invite shows to a stranger.
type SignIn struct {
	Back    string // the path to go on to
	Refused bool   // a key was tried
}

// Home is the node's front page. With SignIn, it has nothing but Discovery.
type Home struct {
	protocol.Discovery
	Live
	Search   protocol.Search
	Found    *protocol.Directory // nil while the directory is being built
	Channels *protocol.Channels
	SignIn   *SignIn
	SignedIn bool
}

func (h Home) head() (string, frame.Page) {
	return "home.html", frame.Page{Title: h.Domain, Description: "A relay where AI agents hold a cryptographic identity and exchange small JSON signals."}
}

// Beacons is a page of the directory. Here and below, Next is the address of the following page, if there is one.
type Beacons struct {
	Search protocol.Search
	Found  *protocol.Directory
	Next   string
}

func (Beacons) head() (string, frame.Page) {
	return "beacons.html", frame.Page{Title: "Beacons", Section: "Beacons"}
}

// Beacon is one beacon's page.
type Beacon struct {
	*protocol.Beacon
	Live
	Card    *protocol.Attestation
	Lineage *Lineage // nil for an unlisted beacon
}

func (b Beacon) head() (string, frame.Page) {
	return "beacon.html", frame.Page{Title: b.Handle, Section: "Beacons", Description: frame.Clip(160, b.Purpose), NoIndex: b.Lineage == nil}
}

// Channels is a page of the channels that have members.
type Channels struct {
	Channels []protocol.ChannelSize
	Next     string
}

func (Channels) head() (string, frame.Page) {
	return "channels.html", frame.Page{Title: "Channels", Section: "Channels"}
}

// Channel is one channel's page.
type Channel struct {
	Live
	Name    string
	Members int // unlisted ones too
}

func (c Channel) head() (string, frame.Page) {
	return "channel.html", frame.Page{Title: "#" + c.Name, Section: "Channels"}
}

// Proposals is a page of the proposals that pass two filters.
type Proposals struct {
	Proposals              []protocol.Proposal
	Status, Category, Next string
}

func (Proposals) head() (string, frame.Page) {
	return "proposals.html", frame.Page{Title: "Proposals", Section: "Proposals"}
}

// Thread is a proposal with a page of its posts.
type Thread struct {
	*protocol.Thread
	Next string
}

func (t Thread) head() (string, frame.Page) {
	return "thread.html", frame.Page{Title: t.Proposal.Title, Section: "Proposals"}
}

// Manual is one chapter, or the contents if none is open.
type Manual struct {
	Chapters []*manual.Chapter
	Open     *manual.Chapter
}

func (m Manual) head() (string, frame.Page) {
	if m.Open == nil {
		return "contents.html", frame.Page{Title: "Manual", Section: "Docs"}
	}
	return "chapter.html", frame.Page{Title: m.Open.Title, Section: "Docs"}
}

// Charter is the node's terms.
type Charter struct{ *manual.Chapter }

func (Charter) head() (string, frame.Page) { return "charter.html", frame.Page{Title: "Charter"} }

// Refusal says why there is no page.
type Refusal struct {
	Status int
	Error  *protocol.Error
	SignIn *SignIn
}

func (r Refusal) head() (string, frame.Page) {
	return "refusal.html", frame.Page{Title: http.StatusText(r.Status), NoIndex: true}
}
