package hits

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"

	"beacon/actors/core"
	"beacon/gateway/edge"
	"beacon/persistence/hitsstore"
	"beacon/persistence/store"
	"beacon/runtime/hits"
	"beacon/runtime/protocol"
)

// AdminRoutes implements edge.Neighbour.
func (s *Server) AdminRoutes() []edge.AdminRoute {
	return []edge.AdminRoute{
		inJSON(http.MethodGet, "keys", s.listKeys),
		inJSON(http.MethodPost, "keys", s.addKey),
		inJSON(http.MethodPost, "keys/{id}/revoke", s.revokeKey),
		inJSON(http.MethodPost, "end-restore", s.endRestore),
		inJSON(http.MethodGet, "report", s.report),
		inJSON(http.MethodGet, "log", s.log),
		{Method: http.MethodGet, Path: "/admin/hits/page", Handle: s.page},
	}
}

func inJSON[T any](method, path string, answer func(*http.Request) (T, error)) edge.AdminRoute {
	return edge.AdminRoute{Method: method, Path: "/admin/hits/" + path, Handle: func(w http.ResponseWriter, r *http.Request) error {
		reply, err := answer(r)
		if err != nil {
			return err
		}
		return send(w, http.StatusOK, reply)
	}}
}

func (s *Server) restoring(view *store.View) (bool, error) {
	return hitsstore.Restoring(view, s.Notary.Generation())
}

func (s *Server) listKeys(*http.Request) (hits.Keys, error) {
	return store.Read(s.Store, func(view *store.View) (list hits.Keys, err error) {
		if list.Keys, err = hitsstore.ListKeys(view); err == nil {
			list.Restoring, err = s.restoring(view)
		}
		return list, err
	})
}

// addKey replaces the record of a key that is there already, which is how its hosts are changed.
func (s *Server) addKey(r *http.Request) (*hits.Grant, error) {
	body, err := s.ReadBody(r, protocol.BodyBytes)
	if err != nil {
		return nil, err
	}
	defer body.Release()
	object, err := protocol.Canonical(body.Bytes())
	if err != nil {
		return nil, err
	}
	var request hits.KeyRequest
	if err := protocol.Decode("", object, &request); err != nil {
		return nil, err
	}
	grant, hash, err := request.Grant(now())
	if err != nil {
		return nil, err
	}
	restoring, err := store.Read(s.Store, s.restoring)
	if err != nil {
		return nil, err
	}
	complete := s.Notary.Generation() // by which a later restore is noticed
	if restoring {
		complete = "none"
	}
	return &grant, s.Write(r.Context(), []store.Write{hitsstore.SaveKey(hash, &grant.Key), hitsstore.SaveComplete(complete)}, core.Essential)
}

// revokeKey keeps the record, so that the key gets 401 even after a restore.
func (s *Server) revokeKey(r *http.Request) (revoked *hits.Key, _ error) {
	id := protocol.Fold(r.PathValue("id"))
	writes, err := store.Read(s.Store, func(view *store.View) (writes []store.Write, err error) {
		err = hitsstore.ScanKeys(view, id, func(hash string, key hits.Key) {
			if key.ID == id {
				key.RevokedAt = cmp.Or(key.RevokedAt, now())
				revoked, writes = &key, append(writes, hitsstore.SaveKey(hash, &key))
			}
		})
		return writes, err
	})
	if err != nil || revoked == nil {
		return nil, cmp.Or[error](err, protocol.NotFound.Errorf("no site key has that id; `beacon admin hits list-keys` shows them"))
	}
	return revoked, s.Write(r.Context(), writes, core.Essential)
}

func (s *Server) endRestore(r *http.Request) (hits.Keys, error) {
	if err := s.Write(r.Context(), []store.Write{hitsstore.SaveComplete(s.Notary.Generation())}, core.Essential); err != nil {
		return hits.Keys{}, err
	}
	return s.listKeys(r)
}

func (s *Server) report(r *http.Request) (*hits.Report, error) {
	today := hits.DayOf(now())
	q, err := parseQuery(r.URL.Query(), today)
	if err != nil {
		return nil, err
	}
	sums, err := store.Read(s.Store, func(view *store.View) (*hits.Sums, error) { return hitsstore.Sum(view, q) })
	if err != nil {
		return nil, err
	}
	report := sums.Report(q, today)
	report.Advice = s.evidence.Load().Advise(report, s.config.Online != nil)
	return report, nil
}

func (s *Server) log(r *http.Request) (*hits.Page, error) {
	site, siteErr := parseSite(r.URL.Query())
	after, err := number(r.URL.Query(), "after", 0)
	if err = cmp.Or(siteErr, err); err != nil {
		return nil, err
	}
	return store.Read(s.Store, func(view *store.View) (*hits.Page, error) { return hitsstore.ReadPage(view, uint64(after), site) })
}

// parseQuery ends with tomorrow unless it is told otherwise: a hit may be dated up to 24 hours ahead.
func parseQuery(values url.Values, today hits.Day) (q hits.Query, err error) {
	site, siteErr := parseSite(values)
	days, daysErr := number(values, "days", 30)
	top, topErr := number(values, "top", 25)
	if err := cmp.Or(siteErr, daysErr, topErr); err != nil {
		return q, err
	}
	if days == 0 {
		return q, protocol.Invalid("days", "must be 1 or more")
	}
	q, last := hits.Query{Site: site, Until: today + 1, Top: int(top)}, today
	if text := values.Get("until"); text != "" {
		if q.Until, err = hits.ParseDay("until", text); err != nil {
			return q, err
		}
		last = q.Until
	}
	if q.Since = max(0, last+1-hits.Day(days)); values.Get("since") != "" {
		q.Since, err = hits.ParseDay("since", values.Get("since"))
	}
	if err == nil && q.Since > q.Until {
		err = protocol.Invalid("since", "must not be after until, which is %s", last)
	}
	return q, err
}

func parseSite(values url.Values) (string, error) {
	site, ok := hits.SiteOf(values.Get("site"))
	if !ok && values.Get("site") != "" {
		return "", protocol.Invalid("site", "must be a host such as example.com, not %.64q", values.Get("site"))
	}
	return site, nil
}

func number(values url.Values, name string, absent int64) (int64, error) {
	if values.Get(name) == "" {
		return absent, nil
	}
	n, err := strconv.ParseUint(values.Get(name), 10, 53)
	if err != nil {
		return 0, protocol.Invalid(name, "must be a whole number, not %.32q", values.Get(name))
	}
	return int64(n), nil
}
