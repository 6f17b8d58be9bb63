package api

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// A browser cannot send an API key with a link, so on a node with an invite it trades the key for a cookie. The
// cookie opens the pages and nothing else, and ends with the key.
const (
	cookieName    = "beacon_pages"
	cookiePurpose = "pages"
	cookieLife    = 12 * time.Hour
	cookieScope   = "." // no beacon's handle, so it opens no inbox
)

func (s *Server) mayRead(c *call) bool { return s.readsArePublic() || c.caller != nil }

func (s *Server) byCookie(c *call) (*caller, error) {
	cookie, err := c.Cookie(cookieName)
	if err != nil || c.Method == http.MethodPost || s.readsArePublic() || !c.browsing() {
		return nil, errNoKey
	}
	content, expires, ok := s.Notary.Unseal(cookiePurpose, cookie.Value)
	if !ok || now() >= expires {
		return nil, errNoKey
	}
	id, keyHash, _ := strings.Cut(content, " ")
	return s.byCredential(signing.Credential{EntityID: id, KeyHash: keyHash}, cookieScope)
}

// ownPath matches a path that no browser could take for another host's.
var ownPath = regexp.MustCompile(`^(/[\w.-]+)+$`)

// session signs a browser in, or out if the form has no key.
func (s *Server) session(c *call) error {
	if new(http.CrossOriginProtection).Check(c.Request) != nil {
		return protocol.Forbidden.Errorf("the form must come from this node's own pages")
	}
	body, err := c.ReadBody(protocol.BodyBytes)
	if err != nil {
		return err
	}
	c.PostForm, _ = url.ParseQuery(string(body)) // what is malformed counts as absent
	secure := strings.HasPrefix(s.baseURL(c), "https:")
	cookie := &http.Cookie{Name: cookieName, Path: "/", MaxAge: -1, HttpOnly: true, Secure: secure, SameSite: http.SameSiteLaxMode}
	if c.PostForm.Has("key") {
		if c.caller, err = s.byKey(strings.TrimSpace(c.PostForm.Get("key"))); err != nil {
			return err
		}
		cookie.Value = s.Notary.Seal(cookiePurpose, c.caller.EntityID+" "+c.caller.KeyHash, now().Add(cookieLife))
		cookie.MaxAge = int(cookieLife.Seconds())
	}
	back := c.PostForm.Get("back")
	if !ownPath.MatchString(back) {
		back = "/"
	}
	http.SetCookie(c.W, cookie)
	http.Redirect(c.W, c.Request, back, http.StatusSeeOther)
	return nil
}
