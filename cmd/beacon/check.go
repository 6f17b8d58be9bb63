package main

import (
	"errors"
	"fmt"

	"beacon/persistence/check"
	"beacon/persistence/folder"
	"beacon/persistence/store"
)

type checkCommand struct {
	Data string `env:"BEACON_DATA" default:"./beacon-data" help:"A stopped node's data folder."`
	jsonFlag
}

func (*checkCommand) Help() string {
	return "The exit code is 0 only if all is well. Example:\n\n\tbeacon check --data ./beacon-data"
}

func (c *checkCommand) Run() error {
	data, err := folder.Load(c.Data)
	if err != nil {
		return err
	}
	if _, err := folder.RunningURL(c.Data); err == nil {
		return fmt.Errorf("the data folder %s is in use by a running node; stop that first", c.Data)
	}
	report, err := examine(data)
	if err != nil {
		return err
	}
	err = c.print(report, func() {
		for _, problem := range report.Problems {
			say("%s", problem)
		}
		say("Checked %s, %s, %s and %s", plural(report.Entities, "entity", "entities"), plural(report.Beacons, "beacon", "beacons"),
			plural(report.Revisions, "revision", "revisions"), plural(report.Pulses, "pulse", "pulses"))
		if report.Messages+report.Events+report.Hits > 0 {
			say("Also %s, %s and %s", plural(report.Messages, "board message", "board messages"),
				plural(report.Events, "Hive event", "Hive events"), plural(report.Hits, "hit", "hits"))
		}
		if data.Clustered() {
			say("The cluster's log was not read. If the node was killed, that has its newest commits.")
		}
	})
	if !report.Valid {
		return fmt.Errorf("%s is damaged; restore it from a backup", c.Data)
	}
	return err
}

// examine opens the store only if its tables are sound.
func examine(data *folder.Folder) (report check.Report, err error) {
	for _, damage := range store.VerifyTables(data.StoreDir()) {
		report.Problems = append(report.Problems, damage.Error())
	}
	if len(report.Problems) > 0 {
		return report, nil
	}
	db, err := openStore(data, store.OpenShadow)
	if err != nil {
		return report, err
	}
	line := newProgress()
	defer line.clear()
	report, err = check.Run(db, data.Notary(), func(r check.Report) { line.update("Checked %d beacons and %d pulses", r.Beacons, r.Pulses) })
	return report, errors.Join(err, db.Close())
}
