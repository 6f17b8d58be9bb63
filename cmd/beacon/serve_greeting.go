package main

import (
	"fmt"
	"log/slog"
	"net"

	"beacon/persistence/folder"
)

func (c *serveCommand) greet(listener net.Listener, sites []site, data *folder.Folder) {
	scheme, url, flags, invite := "http://", c.url(listener), "", ""
	if c.TLSCert != "" {
		scheme = "https://"
	}
	for _, s := range sites {
		if c.LogFormat == "json" {
			slog.Info("serving", "protocol", s.name, "url", scheme+s.listener.Addr().String())
		} else {
			fmt.Printf("Serving %s on %s\n", s.name, scheme+s.listener.Addr().String())
		}
	}
	if c.LogFormat == "json" {
		slog.Info("listening", "url", scheme+listener.Addr().String(), "version", version, "domain", data.Domain, "profile", c.Profile, "data", c.Data)
		return
	}
	if url != defaultURL {
		flags = " --url " + url
	}
	if c.Invite != "" {
		invite = " --invite TOKEN"
	}
	fmt.Printf(`Beacon %s is listening on %s (domain %s, profile %s, data %s)

Try, in another terminal:
  %[6]s acquire alice%[7]s%[8]s
  %[6]s acquire bob%[7]s%[8]s
  %[6]s pulse alice --to bob --kind hello '{"text":"hi"}'%[7]s
  %[6]s tail bob --since 0%[7]s
`, version, scheme+listener.Addr().String(), data.Domain, c.Profile, inert(c.Data), self(), flags, invite)
}
