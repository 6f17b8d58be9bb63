package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"regexp"
	"strings"

	"beacon/runtime/protocol"
)

type serveCommand struct {
	Listen      string   `env:"BEACON_LISTEN" default:"127.0.0.1:8080" help:"Address to listen on."`
	Data        string   `env:"BEACON_DATA" default:"./beacon-data" help:"Data folder."`
	PublicURL   string   `env:"BEACON_PUBLIC_URL" placeholder:"URL" help:"The address that clients use, if it is not --listen."`
	Domain      string   `env:"BEACON_DOMAIN" placeholder:"NAME" help:"Begins every signed string, and is fixed at the first start. Default: the host of --public-url, else localhost."`
	Profile     string   `env:"BEACON_PROFILE" default:"public" help:"Limits: public for strangers, or swarm for the invited."`
	Invite      string   `env:"BEACON_INVITE" placeholder:"TOKEN" help:"Acquiring needs this token, and reading needs a key."`
	PublicReads bool     `env:"BEACON_PUBLIC_READS" help:"With --invite, let anyone read public pulses."`
	Limit       []string `env:"BEACON_LIMIT" placeholder:"NAME=VALUE" help:"Override a limit; 0 means none."`

	TLSCert      string    `env:"BEACON_TLS_CERT" and:"tls" placeholder:"FILE" help:"Serve HTTPS with this certificate chain, read again when it is renewed."`
	TLSKey       string    `env:"BEACON_TLS_KEY" and:"tls" placeholder:"FILE" help:"Its private key."`
	TrustedProxy []network `env:"BEACON_TRUSTED_PROXY" placeholder:"RANGE" help:"Believe X-Forwarded-For and X-Forwarded-Proto from these addresses."`
	Retain       span      `env:"BEACON_RETAIN" placeholder:"AGE" help:"Delete pulses and audit entries older than this, such as 30d. Default: keep all."`
	RetainBytes  size      `env:"BEACON_RETAIN_BYTES" placeholder:"SIZE" help:"Delete the oldest of them beyond this, such as 100GB."`
	MinFree      size      `env:"BEACON_MIN_FREE" default:"1GB" help:"Refuse writes while the disk has less free."`
	LogFormat    string    `env:"BEACON_LOG_FORMAT" default:"text" help:"text or json."`

	webFlags     `embed:""`
	clusterFlags `embed:"" group:"A cluster"`
	boardFlags   `embed:"" group:"The SwarmMemo board"`
	hiveFlags    `embed:"" group:"The Hive event bus"`
	hitsFlags    `embed:"" group:"Crawler hits"`
}

func (*serveCommand) Help() string {
	return "Example:\n\n\tbeacon serve --profile swarm --limit hop_limit=16"
}

var hostName = regexp.MustCompile(`^[a-z0-9:][a-z0-9._:-]{0,252}$`)

// Validate checks the flags, and puts them in the form that the node uses.
func (c *serveCommand) Validate() error {
	c.Data, c.Listen = cmp.Or(c.Data, "./beacon-data"), cmp.Or(c.Listen, "127.0.0.1:8080") // an empty variable is no choice
	if c.Profile = cmp.Or(protocol.Fold(c.Profile), protocol.Public); c.Profile != protocol.Public && c.Profile != protocol.Swarm {
		return fmt.Errorf("--profile is public or swarm, not %q", c.Profile)
	}
	if c.LogFormat = cmp.Or(protocol.Fold(c.LogFormat), "text"); c.LogFormat != "text" && c.LogFormat != "json" {
		return fmt.Errorf("--log-format is text or json, not %q", c.LogFormat)
	}
	if c.Domain = protocol.Fold(c.Domain); c.Domain != "" && !hostName.MatchString(c.Domain) {
		return fmt.Errorf("--domain is a host name such as relay.example.org, not %q", c.Domain)
	}
	if c.PublicURL != "" {
		u, err := url.Parse(strings.TrimRight(c.PublicURL, "/"))
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || !hostName.MatchString(protocol.Fold(u.Hostname())) ||
			u.User != nil || u.RawQuery+u.Fragment != "" {
			return fmt.Errorf("--public-url is an address such as https://relay.example.org, not %q", c.PublicURL)
		}
		u.Host = protocol.Fold(u.Host)
		c.PublicURL = u.String()
	}
	return c.validate()
}

func (c *serveCommand) Run(ctx context.Context) error {
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))
	if c.LogFormat == "json" {
		slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	}
	n := &node{serveCommand: c}
	if err := n.check(); err != nil {
		return err
	}
	if err := n.claim(); err != nil {
		return err
	}
	return n.run(ctx)
}
