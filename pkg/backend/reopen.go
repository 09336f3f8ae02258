package backend

import (
	"context"
	"net/http"
	"net/url"
	"slices"
)

// The backend's answer to a write names the SKUs that may be on sale again, so
// that the API that asked stops refusing them at once. Other API instances find
// out when their readings expire.
const (
	reopenedHeader = "Cartq-Reopened"
	// More SKUs than maxReopened would make the header large, so anySKU stands for them.
	maxReopened = 50
	anySKU      = "*" // url.QueryEscape never returns this
)

type answerHeaderKey struct{}

// NameReopened adds SKUs to the answer of the call that ctx belongs to, if any.
// It must run on that call's goroutine, before the answer is written.
func NameReopened(ctx context.Context, skus []string) {
	header, answering := ctx.Value(answerHeaderKey{}).(http.Header)
	if !answering {
		return
	}
	if len(header[reopenedHeader])+len(skus) > maxReopened {
		header.Set(reopenedHeader, anySKU)
		return
	}
	for _, sku := range skus {
		header.Add(reopenedHeader, url.QueryEscape(sku))
	}
}

// takeReopened passes the header's SKUs to c.Reopen, and keeps it from the storefront.
func (c *Client) takeReopened(header http.Header) {
	skus := header[reopenedHeader]
	header.Del(reopenedHeader)
	switch {
	case len(skus) == 0 || c.Reopen == nil:
	case slices.Contains(skus, anySKU):
		c.Reopen(nil)
	default:
		for i := range skus {
			skus[i], _ = url.QueryUnescape(skus[i]) // NameReopened escaped it
		}
		c.Reopen(skus)
	}
}
