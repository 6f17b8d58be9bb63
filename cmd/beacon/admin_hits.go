package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"beacon/runtime/hits"
	"beacon/runtime/protocol"
)

type adminHitsCommand struct {
	AddKey     addSiteKeyCommand    `cmd:"" help:"Make a key for a site to send hits with, or accept one that it has."`
	ListKeys   listSiteKeysCommand  `cmd:"" help:"List the site keys."`
	RevokeKey  revokeSiteKeyCommand `cmd:"" help:"Revoke a site key. A client that then gets 401 stops for good."`
	EndRestore endRestoreCommand    `cmd:"" help:"After a restore, answer unknown keys with 401 again."`
	Report     hitsReportCommand    `cmd:"" help:"Count hits by day, provider, agent, category, path and verification."`
	Export     hitsExportCommand    `cmd:"" help:"Print the stored hits as JSON lines."`
}

func (*adminHitsCommand) Help() string {
	return "The node must run with --hits. Example:\n\n\tbeacon admin hits add-key example.com"
}

type addSiteKeyCommand struct {
	Hosts  []string `arg:"" name:"host" help:"Such as example.com, *.example.com with its subdomains, or * for any."`
	Key    *string  `placeholder:"KEY" help:"Accept this key in place of a new one, or change its hosts. - reads it from standard input."`
	Pulses bool     `help:"Also publish each hit, without its address, in the public channel hits.<host>."`
}

func (*addSiteKeyCommand) Help() string {
	return "The new key is the last line, and is never shown again. Example:\n\n\tbeacon admin hits add-key example.com '*.example.org'"
}

func (c *addSiteKeyCommand) Run(ctx context.Context, admin *adminCommand) error {
	request := hits.KeyRequest{Hosts: c.Hosts, Pulses: c.Pulses}
	if c.Key != nil {
		text, err := argumentOrInput(ctx, *c.Key)
		if err != nil {
			return err
		}
		if request.Secret = strings.TrimSpace(string(protocol.TrimBOM(text))); request.Secret == "" {
			return misuse{errors.New("--key is empty")}
		}
	}
	return adminDo(ctx, admin, http.MethodPost, "/admin/hits/keys", request, func(grant hits.Grant) {
		if grant.Secret == "" {
			say("Key %s is accepted for %s", grant.ID, strings.Join(grant.Hosts, ", "))
			return
		}
		note("Key %s is for %s. Send it in X-Beacon-Key. It is shown only now:", grant.ID, strings.Join(grant.Hosts, ", "))
		say("%s", grant.Secret)
	})
}

type listSiteKeysCommand struct{}

func (listSiteKeysCommand) Help() string { return "Example:\n\n\tbeacon admin hits list-keys" }

func (listSiteKeysCommand) Run(ctx context.Context, admin *adminCommand) error {
	return adminDo(ctx, admin, http.MethodGet, "/admin/hits/keys", nil, func(list hits.Keys) {
		rows := [][]string{{"ID", "STATUS", "PULSES", "CREATED", "HOSTS"}}
		for _, key := range list.Keys {
			status := "active"
			if key.RevokedAt != 0 {
				status = "revoked"
			}
			rows = append(rows, []string{key.ID, status, strconv.FormatBool(key.Pulses), key.CreatedAt.String(), strings.Join(key.Hosts, ",")})
		}
		if sayList(rows); list.Restoring {
			note("Since the restore, unknown keys get 503. Put back any that are missing with add-key --key, and then run end-restore.")
		}
	})
}

type revokeSiteKeyCommand struct {
	ID string `arg:"" help:"An id from list-keys, or the key itself."`
}

func (*revokeSiteKeyCommand) Help() string {
	return "Example:\n\n\tbeacon admin hits revoke-key 3f9a1c27be04"
}

func (c *revokeSiteKeyCommand) Run(ctx context.Context, admin *adminCommand) error {
	id := strings.TrimSpace(c.ID)
	if _, err := strconv.ParseUint(id, 16, 64); err != nil || len(id) != hits.KeyIDLength {
		id = hits.HashKey(id)[:hits.KeyIDLength] // a key must not go into a URL
	}
	return adminDo(ctx, admin, http.MethodPost, fmt.Sprintf("/admin/hits/keys/%s/revoke", id), nil, func(key hits.Key) {
		say("Key %s, for %s, is revoked", key.ID, strings.Join(key.Hosts, ", "))
	})
}

type endRestoreCommand struct{}

func (endRestoreCommand) Help() string {
	return "A site whose key is still missing then stops sending for good. Example:\n\n\tbeacon admin hits end-restore"
}

func (endRestoreCommand) Run(ctx context.Context, admin *adminCommand) error {
	return adminDo(ctx, admin, http.MethodPost, "/admin/hits/end-restore", nil, func(hits.Keys) {
		say("Unknown keys get 401 from now on")
	})
}
