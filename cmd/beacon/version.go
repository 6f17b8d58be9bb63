package main

import (
	"runtime"
	"runtime/debug"

	"beacon/persistence/folder"
)

type versionCommand struct {
	jsonFlag
}

func (*versionCommand) Help() string { return "Example:\n\n\tbeacon version --json" }

func (c *versionCommand) Run() error {
	v := struct {
		Version  string `json:"version"`
		Commit   string `json:"commit"`
		Modified bool   `json:"modified"`
		Format   int    `json:"format"`
		Go       string `json:"go"`
	}{version, "unknown", false, folder.Format, runtime.Version()}
	if built, ok := debug.ReadBuildInfo(); ok { // go run records no commit
		for _, setting := range built.Settings {
			switch setting.Key {
			case "vcs.revision":
				v.Commit = setting.Value
			case "vcs.modified":
				v.Modified = setting.Value == "true"
			}
		}
	}
	return c.print(v, func() {
		if v.Modified {
			v.Commit += " with changes"
		}
		say("beacon %s, commit %s, data format %d, built with %s", v.Version, v.Commit, v.Format, v.Go)
	})
}
