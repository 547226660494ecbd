version: "2"
run:
  build-tags: [e2e, bench]
  allow-serial-runners: true
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, ginkgolinter, misspell, nilerr, unconvert, usestdlibvars]
  settings:
    staticcheck:
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/quintet-ml/quintet]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
