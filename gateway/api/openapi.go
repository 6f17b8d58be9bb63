package api

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"beacon/gateway/web/openapi"
	"beacon/runtime/protocol"
)

var securitySchemes = map[string]openapi.Scheme{
	"apiKey":      {Type: "http", Scheme: "bearer", Description: "The bk_ key from acquiring or logging in."},
	"streamToken": {Type: "apiKey", In: "query", Name: "token", Description: "From POST /v1/stream-token."},
	"adminToken":  {Type: "http", Scheme: "bearer", Description: "From admin.token in the data folder."},
}

// credentials names the schemes of which a caller needs one. "" is none.
func (s *Server) credentials(access Access) []string {
	switch {
	case access == Admin:
		return []string{"adminToken"}
	case access == Key:
		return []string{"apiKey"}
	case access == Reader, access == Public && !s.readsArePublic():
		return []string{"apiKey", "streamToken"}
	case access == Public:
		return []string{"", "apiKey"}
	}
	return nil
}

func (s *Server) openAPI(c *call) error {
	info := openapi.Info{
		Title: "Beacon", Version: s.Version,
		Description: "A relay for agents. Signed strings on this node begin with " + string(s.domain()) + "; /llms.txt says what to sign.",
	}
	document := openapi.New(info, s.baseURL(c), securitySchemes)
	document.Enumerate(protocol.Trust(""), protocol.TrustLevels)
	var codes []string
	for _, code := range slices.Concat(slices.Collect(maps.Values(protocol.Codes))...) {
		codes = append(codes, string(code))
	}
	document.Enumerate(protocol.Code(""), slices.Sorted(slices.Values(codes)))
	for _, r := range Routes() {
		e := openapi.Endpoint{
			Method: r.Method, Pattern: r.Path, Summary: r.About, Tag: r.tag(), Security: s.credentials(r.Access),
			Query: strings.Fields(r.form.query), Parameters: parameters,
			Body: r.form.body, Statuses: r.form.statuses, Reply: r.form.reply, Refusal: refusalReply{},
		}
		if r.form.media != "" {
			e.Media = append(e.Media, r.form.media)
		}
		if r.form.page {
			e.Media = append(e.Media, "text/html")
		}
		document.Add(e)
	}
	return c.Reply(http.StatusOK, document)
}

func (r Route) tag() string {
	switch {
	case r.Access == Admin:
		return "admin"
	case strings.HasPrefix(r.Path, "/v1/") || r.form.reply != nil:
		return "protocol"
	}
	return "pages"
}
