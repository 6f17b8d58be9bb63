package main

import (
	"beacon/persistence/folder"
	"beacon/runtime/signing"
)

type clusterCommand struct {
	Init initCommand `cmd:"" help:"Make the secrets that a cluster's nodes share."`
	Dev  devCommand  `cmd:"" help:"Run three nodes on this machine."`
}

func (*clusterCommand) Help() string {
	return "Example:\n\n\tbeacon cluster init --dir secrets"
}

type initCommand struct {
	Dir  string `default:"./secrets" help:"An empty or absent folder to put them in."`
	From string `placeholder:"DATA" help:"Keep the server key of this data folder, which is to found the cluster."`
	jsonFlag
}

func (*initCommand) Help() string { return "Example:\n\n\tbeacon cluster init --dir secrets" }

func (c *initCommand) Run() error {
	key := signing.NewKey()
	if c.From != "" {
		data, err := folder.Load(c.From)
		if err != nil {
			return err
		}
		key = data.Key
	}
	if err := folder.CreateSecrets(c.Dir, key); err != nil {
		return err
	}
	return c.print(struct {
		Dir   string `json:"dir"`
		KeyID string `json:"key_id"`
	}{c.Dir, key.Public().ID()}, func() {
		say("Made a certificate authority and an admin token in %s, with the server key %s.", c.Dir, key.Public().ID())
		say("Copy the folder to every node, keep it secret, and start each with:")
		say("  %s serve --cluster-listen HOST:PORT --cluster-secrets %s --peers A,B,C", self(), c.Dir)
	})
}
