package webhook

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"cartq/storedproc/rules"
)

const (
	maxURLs        = 16
	minSecretBytes = 16
)

// Settings says where events are sent. Its zero value sends none.
type Settings struct {
	endpoints []endpoint
	signers   []*standardwebhooks.Webhook
	types     []rules.EventType
}

// endpoint is a URL. Its user, path and query may each hold a secret, so none is shown or stored.
type endpoint struct {
	url *url.URL
	// id is a digest of the host, path and query, and address of the host and path.
	id, address string
}

func (e endpoint) origin() string { return e.url.Scheme + "://" + e.url.Host }

// ParseSettings checks the values of the three flags. Its errors repeat no URL or secret.
func ParseSettings(urls, secrets, types []string) (s Settings, err error) {
	for i, text := range trimmed(urls) {
		u, err := url.Parse(text)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
			return s, fmt.Errorf("--webhook-url: number %d is not an http:// or https:// URL; percent-encode a comma, and any symbol in a password", i+1)
		}
		e := endpoint{u, digest(strings.ToLower(u.Host), u.RequestURI())[:12], digest(strings.ToLower(u.Host), u.Path)}
		if same := slices.IndexFunc(s.endpoints, func(other endpoint) bool { return other.id == e.id }); same >= 0 {
			return s, fmt.Errorf("--webhook-url: numbers %d and %d have the same host, path and query", same+1, i+1)
		}
		s.endpoints = append(s.endpoints, e)
	}
	for i, secret := range trimmed(secrets) {
		encoded, prefixed := strings.CutPrefix(secret, "whsec_")
		key, err := base64.StdEncoding.DecodeString(encoded)
		if !prefixed || err != nil || len(key) < minSecretBytes {
			return s, fmt.Errorf("--webhook-secret: number %d is not whsec_ and at least %d bytes in base64; %s", i+1, minSecretBytes, howToMakeASecret)
		}
		signer, err := standardwebhooks.NewWebhookRaw(key)
		if err != nil {
			return s, err
		}
		s.signers = append(s.signers, signer)
	}
	switch {
	case len(s.endpoints) > maxURLs:
		return s, fmt.Errorf("--webhook-url has %d URLs; the limit is %d", len(s.endpoints), maxURLs)
	case len(s.endpoints) > 0 && len(s.signers) == 0:
		return s, errors.New("--webhook-url needs --webhook-secret, to sign with; " + howToMakeASecret)
	}
	patterns := trimmed(types)
	for _, pattern := range patterns {
		if len(matching(pattern)) == 0 {
			return s, fmt.Errorf("--webhook-types: %q matches none of %v", pattern, rules.EventTypes)
		}
	}
	if len(patterns) == 0 {
		patterns = []string{"order_*", "payment_*", "draw_*"}
	}
	s.types = matching(patterns...)
	return s, nil
}

const howToMakeASecret = "make one with: echo whsec_$(openssl rand -base64 32)"

func matching(patterns ...string) []rules.EventType {
	return slices.DeleteFunc(slices.Clone(rules.EventTypes), func(name rules.EventType) bool {
		return !slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(pattern, name) // a malformed pattern matches nothing
			return matches
		})
	})
}

func trimmed(values []string) (kept []string) {
	for _, value := range values {
		if value = strings.TrimSpace(value); value != "" {
			kept = append(kept, value)
		}
	}
	return kept
}

// digest is part of the stored format: it names the cursors.
func digest(parts ...string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(strings.Join(parts, " "))))
}
