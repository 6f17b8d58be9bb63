version: "2"
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
linters:
  default: standard
  enable: [depguard, errorlint, misspell, unconvert, unparam]
  exclusions:
    presets: [std-error-handling]
  settings:
    # Imports run down this list, never up: tests, cmd, bench, gateway, actors, persistence, runtime.
    depguard:
      rules:
        runtime:
          files: ["${base-path}/runtime/**"]
          deny:
            - pkg: beacon/persistence
            - pkg: beacon/actors
            - pkg: beacon/gateway
            - pkg: beacon/bench
            - pkg: beacon/cmd
            - pkg: beacon/tests
        persistence:
          files: ["${base-path}/persistence/**"]
          deny:
            - pkg: beacon/actors
            - pkg: beacon/gateway
            - pkg: beacon/bench
            - pkg: beacon/cmd
            - pkg: beacon/tests
        actors:
          files: ["${base-path}/actors/**"]
          deny:
            - pkg: beacon/gateway
            - pkg: beacon/bench
            - pkg: beacon/cmd
            - pkg: beacon/tests
        gateway:
          files: ["${base-path}/gateway/**"]
          deny:
            - pkg: beacon/bench
            - pkg: beacon/cmd
            - pkg: beacon/tests
        bench:
          files: ["${base-path}/bench/**"]
          deny:
            - pkg: beacon/cmd
            - pkg: beacon/tests
        cmd:
          files: ["${base-path}/cmd/**"]
          deny:
            - pkg: beacon/tests
        badger:
          files: ["$all", "!${base-path}/persistence/**"]
          deny:
            - pkg: github.com/dgraph-io/badger
              desc: only persistence touches Badger
