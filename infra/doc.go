// Package infra holds the tests of what deploys cartq: the OpenTofu module, the
// Helm chart, the Compose file, the monitoring and the release archives. They
// need outside tools, so they have the build tag infra and check.sh runs them.
// Those with the tag peers as well are run by peers.sh.
package infra
