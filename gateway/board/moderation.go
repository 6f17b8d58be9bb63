package board

import (
	"errors"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"

	actors "beacon/actors/board"
	"beacon/actors/core"
	"beacon/gateway/edge"
	"beacon/persistence/boardstore"
	"beacon/persistence/store"
	"beacon/runtime/board"
	"beacon/runtime/protocol"
)

// AdminRoutes implements edge.Neighbour.
func (s *Server) AdminRoutes() []edge.AdminRoute {
	route := func(method, path string, handle func(*call) error) edge.AdminRoute {
		return edge.AdminRoute{Method: method, Path: "/admin/board/" + path, Handle: func(c *edge.Call) error {
			err := handle(&call{Call: c, Server: s})
			if refusal, ok := errors.AsType[*protocol.Error](err); ok && board.Status(refusal.Code) == http.StatusBadRequest {
				return protocol.BadRequest.Errorf("%s", refusal.Message)
			} else if ok && refusal.Code == board.Busy {
				return protocol.Retry(refusal.Message)
			}
			return err
		}}
	}
	return []edge.AdminRoute{
		route(http.MethodGet, "reports", (*call).reports),
		route(http.MethodGet, "messages/{id}", (*call).review),
		route(http.MethodPost, "messages/{id}/dismiss", func(c *call) error { return c.dismiss(c.PathValue("id")) }),
		route(http.MethodPost, "moderate", (*call).moderate),
	}
}

func (c *call) moderateByToken() error {
	if !c.secure() {
		return unusual{error: errInsecure, status: http.StatusForbidden}
	}
	if !edge.SameSecret(edge.Bearer(c.Request), c.AdminToken) {
		return board.Unauthorized.Errorf("this needs the node's admin token")
	}
	c.stores = true
	return c.moderate()
}

// anyPost finds a post for the operator, who may see them all.
func (c *call) anyPost(id string) (*board.Post, error) {
	return view(c, func(r *reading) (*board.Post, error) {
		p := r.post(protocol.Fold(id))
		if p.Place == 0 {
			return nil, board.NotFound.Errorf("there is no message %.64q", id)
		}
		return p, nil
	})
}

// moderate takes the text out of the post's pulse before it hides the post. So whenever the node stops, no hidden
// post has a pulse that still shows it, and there is nothing to finish after a crash.
func (c *call) moderate() error {
	body, err := c.ReadBody(protocol.BoardBodyBytes)
	if err != nil {
		return err
	}
	var verdict board.Moderation
	if json.Unmarshal(body, &verdict, json.RejectUnknownMembers(true)) != nil {
		return board.InvalidRequest.Errorf("the body must be JSON with message_id, reason and hide")
	}
	if err := board.CheckReason(verdict.Reason); err != nil {
		return err
	}
	p, err := c.anyPost(verdict.MessageID)
	if err != nil {
		return err
	}
	if verdict.Hide && !p.Place.Private() {
		if _, err := c.Upkeep.Remove(c.Context(), p.Place.Pulse()); err != nil && protocol.CodeOf(err) != protocol.NotFound { // retention took it
			return err
		}
	}
	step := &actors.Moderate{Moderation: verdict, Place: p.Place}
	if err := c.Change(c.Context(), step.Change(p.Room), 0, core.Essential); err != nil {
		return err
	}
	return c.dismiss(p.ID)
}

// dismiss closes the reports about a message. No actor reads one once it is written.
func (c *call) dismiss(id string) error {
	p, err := c.anyPost(id)
	if err != nil {
		return err
	}
	writes, err := view(c, func(r *reading) (writes []store.Write, _ error) {
		for report := range r.db.Reports(p.Place, "") {
			if report.MessageID != p.ID {
				break
			}
			writes = append(writes, boardstore.Report(p.Place, report.ID).Delete())
		}
		return writes, nil
	})
	if err == nil && len(writes) > 0 {
		err = c.Core.Write(c.Context(), writes, core.Essential)
	}
	if err != nil {
		return err
	}
	return c.sendJSON(board.Result{OK: true})
}

func (c *call) review() error {
	p, err := c.anyPost(c.PathValue("id"))
	if err != nil {
		return err
	}
	return c.sendJSON(p.Reviewed())
}

// reports has a cursor that is a message's id and then a report's.
func (c *call) reports() error {
	message, after, _ := strings.Cut(c.Param("cursor"), "-")
	limit, err := c.PageSize(50, 200)
	if err != nil {
		return err
	}
	page, err := view(c, func(r *reading) (page board.Reports, _ error) {
		if message != "" && r.secrets.Place(message) == 0 {
			return page, board.InvalidCursor.Errorf("the cursor is not one that this list gave out")
		}
		for report := range r.db.Reports(r.secrets.Place(message), after) {
			if n := len(page.Reports); n == limit {
				page.NextCursor = new(page.Reports[n-1].MessageID + "-" + page.Reports[n-1].ID)
				break
			}
			report.Message = new(r.post(report.MessageID).Reviewed())
			page.Reports = append(page.Reports, report)
		}
		return page, nil
	})
	if page.HasMore = page.NextCursor != nil; err != nil {
		return err
	}
	return c.sendJSON(page)
}
