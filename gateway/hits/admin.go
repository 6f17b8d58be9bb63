package hits

import (
	"cmp"
	"net/http"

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
		{Method: http.MethodGet, Path: "/admin/hits/keys", Handle: edge.InJSON(s.listKeys)},
		{Method: http.MethodPost, Path: "/admin/hits/keys", Handle: edge.InJSON(s.addKey)},
		{Method: http.MethodPost, Path: "/admin/hits/keys/{id}/revoke", Handle: edge.InJSON(s.revokeKey)},
		{Method: http.MethodPost, Path: "/admin/hits/end-restore", Handle: edge.InJSON(s.endRestore)},
		{Method: http.MethodGet, Path: "/admin/hits/report", Handle: edge.InJSON(s.report)},
		{Method: http.MethodGet, Path: "/admin/hits/log", Handle: edge.InJSON(s.log)},
		{Method: http.MethodGet, Path: "/admin/hits/page", Handle: s.page},
	}
}

func (s *Server) restoring(view *store.View) (bool, error) {
	return hitsstore.Restoring(view, s.Notary.Generation())
}

func (s *Server) listKeys(*edge.Call) (hits.Keys, error) {
	return store.Read(s.Store, func(view *store.View) (list hits.Keys, err error) {
		if list.Keys, err = hitsstore.ListKeys(view); err == nil {
			list.Restoring, err = s.restoring(view)
		}
		return list, err
	})
}

// addKey replaces the record of a key that is there already, which is how its hosts are changed.
func (s *Server) addKey(c *edge.Call) (*hits.Grant, error) {
	var request hits.KeyRequest
	if err := c.Decode(&request); err != nil {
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
	return &grant, s.Write(c.Context(), []store.Write{hitsstore.SaveKey(hash, &grant.Key), hitsstore.SaveComplete(complete)}, core.Essential)
}

// revokeKey keeps the record, so that the key gets 401 even after a restore.
func (s *Server) revokeKey(c *edge.Call) (revoked *hits.Key, _ error) {
	id := protocol.Fold(c.PathValue("id"))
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
	return revoked, s.Write(c.Context(), writes, core.Essential)
}

func (s *Server) endRestore(c *edge.Call) (hits.Keys, error) {
	if err := s.Write(c.Context(), []store.Write{hitsstore.SaveComplete(s.Notary.Generation())}, core.Essential); err != nil {
		return hits.Keys{}, err
	}
	return s.listKeys(c)
}

func (s *Server) report(c *edge.Call) (*hits.Report, error) {
	today := hits.DayOf(now())
	q, err := parseQuery(c, today)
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

func (s *Server) log(c *edge.Call) (*hits.Page, error) {
	site, siteErr := parseSite(c)
	after, err := c.Number("after", 0)
	if err = cmp.Or(siteErr, err); err != nil {
		return nil, err
	}
	return store.Read(s.Store, func(view *store.View) (*hits.Page, error) { return hitsstore.ReadPage(view, after, site) })
}

// parseQuery ends with tomorrow unless it is told otherwise: a hit may be dated up to 24 hours ahead.
func parseQuery(c *edge.Call, today hits.Day) (q hits.Query, err error) {
	site, siteErr := parseSite(c)
	days, daysErr := c.Number("days", 30)
	top, topErr := c.Number("top", 25)
	if err := cmp.Or(siteErr, daysErr, topErr); err != nil {
		return q, err
	}
	if days == 0 {
		return q, protocol.Invalid("days", "must be 1 or more")
	}
	q, last := hits.Query{Site: site, Until: today + 1, Top: int(top)}, today
	if text := c.Param("until"); text != "" {
		if q.Until, err = hits.ParseDay("until", text); err != nil {
			return q, err
		}
		last = q.Until
	}
	if q.Since = max(0, last+1-hits.Day(days)); c.Param("since") != "" {
		q.Since, err = hits.ParseDay("since", c.Param("since"))
	}
	if err == nil && q.Since > q.Until {
		err = protocol.Invalid("since", "must not be after until, which is %s", last)
	}
	return q, err
}

func parseSite(c *edge.Call) (string, error) {
	site, ok := hits.SiteOf(c.Param("site"))
	if !ok && c.Param("site") != "" {
		return "", protocol.Invalid("site", "must be a host such as example.com, not %.64q", c.Param("site"))
	}
	return site, nil
}
