package main

import (
	"context"
	"net/http"
	"net/url"

	"github.com/alecthomas/kong"

	"beacon/runtime/protocol"
)

type entityCommand struct {
	List    listEntitiesCommand `cmd:"" default:"withargs" help:"List the entities."`
	Show    showEntityCommand   `cmd:"" help:"Show an entity and its beacons."`
	Suspend entityActCommand    `cmd:"" help:"Quarantine an entity until it is restored."`
	Restore entityActCommand    `cmd:"" help:"End a quarantine or a ban, and give back the level before it."`
}

func (*entityCommand) Help() string {
	return "Example:\n\n\tbeacon admin entity show alice"
}

// subject is whom a command is about.
type subject struct {
	Handle string `arg:"" help:"A handle or an id."`
}

func (s subject) path(list string) string { return "/admin/" + list + "/" + url.PathEscape(s.Handle) }

type reasoned struct {
	Reason *string `placeholder:"TEXT" help:"Why. It goes into the lineage, which may be public."`
}

type listEntitiesCommand struct{ pageFlags }

func (*listEntitiesCommand) Help() string {
	return "Example:\n\n\tbeacon admin entity list"
}

func (c *listEntitiesCommand) Run(ctx context.Context, admin *adminCommand) error {
	all, paging, err := adminList(ctx, admin, "entities", c.pageFlags,
		func(page protocol.Entities) ([]protocol.Entity, bool) { return page.Entities, page.HasMore },
		func(e protocol.Entity) string { return e.Handle })
	if err != nil {
		return err
	}
	return admin.printPage(struct {
		Entities []protocol.Entity `json:"entities"`
		protocol.Paging
	}{all, paging}, paging, func() { sayEntities(all...) })
}

func sayEntities(entities ...protocol.Entity) {
	rows := [][]string{{"ENTITY", "ID", "KIND", "TRUST", "CREATED"}}
	for _, e := range entities {
		trust := string(e.Trust)
		if e.QuarantinedUntil != 0 {
			trust += " until " + e.QuarantinedUntil.String()
		}
		rows = append(rows, []string{e.Handle, e.ID, e.Kind, trust, e.CreatedAt.String()})
	}
	sayList(rows)
}

type showEntityCommand struct{ subject }

func (*showEntityCommand) Help() string {
	return "Example:\n\n\tbeacon admin entity show alice"
}

func (c *showEntityCommand) Run(ctx context.Context, admin *adminCommand) error {
	return adminDo(ctx, admin, http.MethodGet, c.path("entities"), nil, func(me protocol.Me) {
		sayEntities(me.Entity)
		say("")
		sayTable([][]string{{"Public key", me.Entity.Pubkey}, {"Origin", me.Entity.Origin}})
		say("")
		sayBeacons(me.Beacons...)
	})
}

type entityActCommand struct {
	subject
	reasoned
}

func (*entityActCommand) Help() string {
	return "Examples:\n\n\tbeacon admin entity suspend alice --reason 'floods the lobby'\n\tbeacon admin entity restore alice"
}

func (c *entityActCommand) Run(ctx context.Context, admin *adminCommand, invoked *kong.Context) error {
	return admin.changeEntity(ctx, c.path("entities")+"/"+invoked.Selected().Name, protocol.Reasoned(c.reasoned))
}

type trustCommand struct {
	subject
	Level string `arg:"" help:"new, established, trusted, quarantined or banned."`
	reasoned
}

func (*trustCommand) Help() string {
	return "The handle is an entity's. Example:\n\n\tbeacon admin --data ./beacon-data trust alice trusted"
}

func (c *trustCommand) Run(ctx context.Context, admin *adminCommand) error {
	return admin.changeEntity(ctx, c.path("entities")+"/trust", protocol.TrustRequest{Trust: protocol.Trust(protocol.Fold(c.Level)), Reasoned: protocol.Reasoned(c.reasoned)})
}

func (c *adminCommand) changeEntity(ctx context.Context, path string, request any) error {
	return adminDo(ctx, c, http.MethodPost, path, request, func(reply protocol.Grant) {
		say("%s is %s", reply.Entity.Handle, reply.Entity.Trust)
	})
}
