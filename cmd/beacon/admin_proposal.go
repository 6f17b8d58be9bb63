package main

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"beacon/runtime/protocol"
)

type proposalCommand struct {
	Words []string `arg:"" optional:"" name:"action" help:"list; show ID; or set ID STATUS. The first word can be left out."`

	Note     string `placeholder:"TEXT" help:"With set: why. It goes into the public thread."`
	Status   string `placeholder:"STATUS" help:"With list: only proposals with this status."`
	Category string `placeholder:"NAME" help:"With list: only proposals in this category."`
	pageFlags
}

func (*proposalCommand) Help() string {
	return "A proposal goes from open to under-review, to accepted or rejected, and from accepted to deployed. Examples:\n\n" +
		"\tbeacon admin proposal list --status open\n\tbeacon admin proposal prp_0123456789abcdef0123 accepted --note 'Next release'"
}

// operands returns the words after the action, whose number is enough to tell it.
func (c *proposalCommand) operands() (words []string, ok bool) {
	for count, action := range []string{"list", "show", "set"} {
		if len(c.Words) > 0 && c.Words[0] == action {
			return c.Words[1:], len(c.Words) == count+1
		}
	}
	return c.Words, len(c.Words) <= 2
}

// Validate refuses a flag that the action would ignore.
func (c *proposalCommand) Validate() error {
	switch words, ok := c.operands(); {
	case !ok:
		return errors.New("expected list, show ID, or set ID STATUS")
	case c.Note != "" && len(words) != 2:
		return errors.New("--note goes with ID STATUS")
	case c.pageFlags != (pageFlags{}) && len(words) == 2:
		return errors.New("--limit and --cursor go with list or show")
	case c.Status+c.Category != "" && len(words) != 0:
		return errors.New("--status and --category go with list; to set a status, give ID STATUS")
	}
	return nil
}

func (c *proposalCommand) Run(ctx context.Context, admin *adminCommand) error {
	words, _ := c.operands()
	if len(words) == 0 {
		return c.list(ctx, admin)
	}
	path := "/admin/proposals/" + url.PathEscape(words[0])
	if len(words) == 1 {
		return c.show(ctx, admin, path)
	}
	review := protocol.ReviewRequest{Status: protocol.Fold(words[1]), Note: c.Note}
	return adminDo(ctx, admin, http.MethodPost, path+"/status", review, func(reply protocol.Proposed) {
		say("%s is %s", reply.Proposal.ID, reply.Proposal.Status)
	})
}

func (c *proposalCommand) list(ctx context.Context, admin *adminCommand) error {
	query := c.page().Query("status", c.Status, "category", c.Category)
	return adminDo(ctx, admin, http.MethodGet, "/admin/proposals"+query, nil, func(page protocol.Proposals) {
		rows := [][]string{{"ID", "STATUS", "CATEGORY", "ENDORSEMENTS", "AUTHOR", "TITLE"}}
		for _, p := range page.Proposals {
			rows = append(rows, []string{p.ID, p.Status, p.Category, strconv.Itoa(p.Endorsements), byline(p.Author), clip(p.Title, 64)})
		}
		sayList(rows)
		noteMore(page.Paging)
	})
}

func (c *proposalCommand) show(ctx context.Context, admin *adminCommand, path string) error {
	return adminDo(ctx, admin, http.MethodGet, path+c.page().Query(), nil, func(thread protocol.Thread) {
		p := &thread.Proposal
		say("%s  %s  %s  %s", p.ID, p.Status, p.Category, plural(p.Endorsements, "endorsement", "endorsements"))
		say("%s  proposal by %s: %s", p.CreatedAt, byline(p.Author), p.Title)
		sayIndented(p.Body)
		for _, field := range [][2]string{{"spec", string(p.Spec)}, {"related_limit", p.RelatedLimit}, {"beacon_id", p.BeaconID}} {
			if field[1] != "" {
				say("  %s: %s", field[0], field[1])
			}
		}
		for _, post := range thread.Posts {
			say("%s  %s by %s%s", post.TS, post.Type, byline(post.Author), strings.TrimSuffix(": "+post.Status, ": "))
			sayIndented(post.Body)
		}
		noteMore(thread.Paging)
	})
}

func byline(author protocol.Author) string {
	return cmp.Or(author.Handle, author.EntityID, "the operator")
}
