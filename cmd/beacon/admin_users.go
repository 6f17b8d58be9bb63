package main

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

type entityCommand struct {
	List    listEntitiesCommand `cmd:"" default:"1" help:"List the entities."`
	Show    showEntityCommand   `cmd:"" help:"Show an entity and its beacons."`
	Suspend entityActCommand    `cmd:"" help:"Quarantine an entity until it is restored."`
	Restore entityActCommand    `cmd:"" help:"End a quarantine or a ban, and give back the level before it."`
}

type beaconCommand struct {
	List    listBeaconsCommand `cmd:"" default:"1" help:"List the beacons, unlisted ones too."`
	Show    showBeaconCommand  `cmd:"" help:"Show a beacon."`
	Suspend beaconActCommand   `cmd:"" help:"Stop one beacon from sending, relaying and reshaping."`
	Restore beaconActCommand   `cmd:"" help:"End a beacon's suspension."`
}

// subject is whom a command is about.
type subject struct {
	Handle string `arg:"" help:"A handle or an id."`
}

func (s subject) path(list string) string { return "/admin/" + list + "/" + url.PathEscape(s.Handle) }

type reasoned struct {
	Reason *string `placeholder:"TEXT" help:"Why. It goes into the lineage, which may be public."`
}

type listEntitiesCommand struct{}

func (listEntitiesCommand) Run(ctx context.Context, admin *adminCommand) error {
	var all protocol.Entities
	for after, more := "", true; more; {
		var page protocol.Entities
		if err := admin.call(ctx, http.MethodGet, "/admin/entities?limit=1000&after="+after, nil, &page); err != nil {
			return err
		}
		if all.Entities, more = append(all.Entities, page.Entities...), page.HasMore; more {
			after = page.Entities[len(page.Entities)-1].Handle
		}
	}
	return admin.print(all, func() { sayEntities(all.Entities...) })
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
	sayTable(rows)
}

type listBeaconsCommand struct{}

func (listBeaconsCommand) Run(ctx context.Context, admin *adminCommand) error {
	var all protocol.Beacons
	for after, more := "", true; more; {
		var page protocol.Beacons
		if err := admin.call(ctx, http.MethodGet, "/admin/beacons?limit=1000&after="+after, nil, &page); err != nil {
			return err
		}
		if all.Beacons, more = append(all.Beacons, page.Beacons...), page.HasMore; more {
			after = page.Beacons[len(page.Beacons)-1].Handle
		}
	}
	return admin.print(all, func() { sayBeacons(all.Beacons...) })
}

func sayBeacons(beacons ...protocol.Beacon) {
	rows := [][]string{{"BEACON", "OWNER", "STATUS", "TRUST", "VISIBILITY", "REV", "CHANNELS"}}
	for _, b := range beacons {
		rows = append(rows, []string{b.Handle, b.EntityID, b.Status, string(b.Trust), b.Visibility, strconv.Itoa(b.Rev), strings.Join(b.Channels, ",")})
	}
	sayTable(rows)
}

func (*entityCommand) Help() string {
	return "Example:\n\n\tbeacon admin entity suspend alice --reason \"floods the lobby\""
}

func (*beaconCommand) Help() string { return "Example:\n\n\tbeacon admin beacon show alice" }

type showEntityCommand struct{ subject }

func (c *showEntityCommand) Run(ctx context.Context, admin *adminCommand) error {
	var me protocol.Me
	if err := admin.call(ctx, http.MethodGet, c.path("entities"), nil, &me); err != nil {
		return err
	}
	return admin.print(me, func() {
		sayEntities(me.Entity)
		say("")
		sayTable([][]string{{"Public key", me.Entity.Pubkey}, {"Origin", me.Entity.Origin}})
		say("")
		sayBeacons(me.Beacons...)
	})
}

type showBeaconCommand struct{ subject }

func (c *showBeaconCommand) Run(ctx context.Context, admin *adminCommand) error {
	var reply protocol.Grant
	if err := admin.call(ctx, http.MethodGet, c.path("beacons"), nil, &reply); err != nil {
		return err
	}
	fields, err := canon.Of(reply.Beacon)
	if err != nil {
		return err
	}
	var rows [][]string
	for name, value := range canon.Members(fields) {
		text, _ := canon.Text(value)
		rows = append(rows, []string{string(name), cmp.Or(text, string(value))})
	}
	return admin.print(reply, func() { sayTable(rows) })
}

type entityActCommand struct {
	subject
	reasoned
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
	var reply protocol.Grant
	if err := c.call(ctx, http.MethodPost, path, request, &reply); err != nil {
		return err
	}
	return c.print(reply, func() { say("%s is %s", reply.Entity.Handle, reply.Entity.Trust) })
}

type beaconActCommand struct {
	subject
	reasoned
}

func (c *beaconActCommand) Run(ctx context.Context, admin *adminCommand, invoked *kong.Context) error {
	var reply protocol.Grant
	if err := admin.call(ctx, http.MethodPost, c.path("beacons")+"/"+invoked.Selected().Name, protocol.Reasoned(c.reasoned), &reply); err != nil {
		return err
	}
	return admin.print(reply, func() { say("%s is %s", reply.Beacon.Handle, reply.Beacon.Status) })
}
