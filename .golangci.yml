version: "2"

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports run one way: see docs/architecture.md.
    depguard:
      rules:
        roles-share-only-the-vocabulary:
          files: ["${base-path}/api/**", "${base-path}/worker/**", "${base-path}/storedproc/**", "!$test",
            "!${base-path}/storedproc/store/**"]
          deny:
            - { pkg: cartq/pkg/awsconf, desc: only cmd picks adapters }
            - { pkg: cartq/pkg/backend, desc: only cmd picks adapters }
            - { pkg: cartq/pkg/dynamo, desc: only cmd picks adapters }
            - { pkg: cartq/pkg/kinesis, desc: only cmd picks adapters }
            - { pkg: cartq/pkg/postgres$, desc: only cmd picks adapters }
            - { pkg: cartq/pkg/sqlite, desc: only cmd picks adapters }
            - { pkg: cartq/storedproc/procedure, desc: only cmd picks adapters }
            - { pkg: cartq/storedproc/store/cassandra, desc: only cmd picks adapters }
            - { pkg: cartq/storedproc/store/postgres, desc: only cmd picks adapters }
            - { pkg: cartq/storedproc/store/sqlite, desc: only cmd picks adapters }
        api:
          files: ["${base-path}/api/**", "!$test"]
          deny:
            - { pkg: cartq/worker, desc: roles never import each other }
            - { pkg: cartq/storedproc, desc: roles never import each other }
        admission-and-results-stand-alone:
          files: ["${base-path}/api/admission/**", "${base-path}/api/results/**", "!$test"]
          deny:
            - { pkg: cartq/api, desc: only package api joins them }
            - { pkg: cartq/pkg/web, desc: HTTP belongs in package api }
            - { pkg: github.com/labstack/echo, desc: HTTP belongs in package api }
        worker:
          files: ["${base-path}/worker/**", "!$test"]
          deny:
            - { pkg: cartq/api, desc: roles never import each other }
            - { pkg: cartq/storedproc, desc: roles never import each other }
        storedproc:
          files: ["${base-path}/storedproc/**", "!$test"]
          deny:
            - { pkg: cartq/api, desc: roles never import each other }
            - { pkg: cartq/worker, desc: roles never import each other }
        packages-know-no-role:
          files: ["${base-path}/pkg/**", "!$test"]
          deny:
            - { pkg: cartq/api, desc: pkg is below the roles }
            - { pkg: cartq/worker, desc: pkg is below the roles }
            - { pkg: cartq/storedproc, desc: pkg is below the roles }
        the-client-has-no-server-code:
          files: ["${base-path}/pkg/client/**", "${base-path}/pkg/wire/**", "${base-path}/pkg/cart/*.go", "${base-path}/pkg/pause/**", "${base-path}/pkg/batch/**", "!$test"]
          allow: [$gostd, cartq/pkg/batch, cartq/pkg/cart$, cartq/pkg/pause, cartq/pkg/wire, github.com/go-json-experiment/json]
        commands-know-no-http:
          files: ["${base-path}/storedproc/inventory/**", "!$test"]
          deny:
            - { pkg: cartq/pkg/web, desc: HTTP belongs in storedproc/httpapi }
            - { pkg: github.com/labstack/echo, desc: HTTP belongs in storedproc/httpapi }
        rules-are-pure:
          files: ["${base-path}/storedproc/rules/**", "!$test"]
          deny:
            - { pkg: context, desc: rules do no I/O }
            - { pkg: database/sql, desc: rules do no I/O }
        kcl-stays-in-one-package:
          files: ["!${base-path}/pkg/kinesis/**"]
          deny:
            - { pkg: github.com/vmware/vmware-go-kcl-v2, desc: the library is archived; keep it replaceable }
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
