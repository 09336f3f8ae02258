package wire

import (
	"strings"
	"time"
)

// The routes under /v1, each named by its operationId in api/openapi.yaml. After the
// path come the query parameters; one that ends in "..." may be repeated.
var (
	SubmitCartRequest  = route(API, "POST /v1/cart-requests", "wait")
	GetCartRequest     = route(API, "GET /v1/cart-requests/:id", "wait")
	SubmitCartRequests = route(API, "POST /v1/cart-requests/batch", "wait")
	GetCartRequests    = route(API, "POST /v1/cart-requests/statuses", "wait")
	GetAvailability    = route(API, "GET /v1/availability", "sku...")

	GetProduct          = route(Backend, "GET /v1/products/:sku")
	GetCart             = route(Backend, "GET /v1/carts/:user_id")
	ClearCart           = route(Backend, "DELETE /v1/carts/:user_id")
	SetCartItemQuantity = route(API, "PATCH /v1/carts/:user_id/items/:sku", "wait")
	RemoveCartItem      = route(Backend, "DELETE /v1/carts/:user_id/items/:sku")
	MergeCart           = route(Backend, "POST /v1/carts/:user_id/merge")

	CreateOrder        = route(Backend, "POST /v1/orders")
	GetOrder           = route(Backend, "GET /v1/orders/:id")
	SetOrderStatus     = route(Backend, "POST /v1/orders/:id/status")
	UpdateOrder        = route(Backend, "PATCH /v1/orders/:id")
	CancelOrderItems   = route(Backend, "POST /v1/orders/:id/cancellations")
	ShipOrderItems     = route(Backend, "POST /v1/orders/:id/shipments")
	ReturnOrderItems   = route(Backend, "POST /v1/orders/:id/returns")
	ExchangeOrderItems = route(Backend, "POST /v1/orders/:id/exchanges")
	CreateStaffOrder   = route(Backend, "POST /v1/admin/orders")

	ListUserOrders  = route(Backend, "GET /v1/users/:user_id/orders", "limit", "after")
	ListUserActions = route(Backend, "GET /v1/users/:user_id/actions", "limit", "after")

	ListProducts   = route(Backend, "GET /v1/admin/products", "prefix", "q", "limit", "after")
	PutProduct     = route(Backend, "PUT /v1/admin/products/:sku")
	DeleteProduct  = route(Backend, "DELETE /v1/admin/products/:sku")
	CountStock     = route(Backend, "PUT /v1/admin/stock/:sku")
	AdjustStock    = route(Backend, "POST /v1/admin/stock/:sku/adjustments")
	CountStocks    = route(Backend, "POST /v1/admin/stock-counts").long()
	DeleteLocation = route(Backend, "DELETE /v1/admin/stock/:sku/locations/:location")
	ImportProducts = route(Backend, "POST /v1/admin/imports", "dry_run", "encoding", "skip_invalid", "column...").long()
	ExportProducts = route(Backend, "GET /v1/admin/export").long()

	GetDraw        = route(Backend, "GET /v1/draws/:id")
	EnterDraw      = route(Backend, "POST /v1/draws/:id/entries")
	GetEntry       = route(Backend, "GET /v1/draws/:id/entries/:user_id")
	WithdrawEntry  = route(Backend, "DELETE /v1/draws/:id/entries/:user_id")
	ListDraws      = route(Backend, "GET /v1/admin/draws", "limit", "after")
	PutDraw        = route(Backend, "PUT /v1/admin/draws/:id")
	EndDraw        = route(Backend, "DELETE /v1/admin/draws/:id")
	ListEntries    = route(Backend, "GET /v1/admin/draws/:id/entries", "status", "limit", "after")
	GetDrawSummary = route(Backend, "GET /v1/admin/draws/:id/summary").long()
	Disqualify     = route(Backend, "POST /v1/admin/draws/:id/disqualifications").long()

	ListOrders   = route(Backend, "GET /v1/admin/orders", "user_id", "status", "reference", "updated_since", "q", "limit", "after")
	ExportOrders = route(Backend, "GET /v1/admin/orders/export", "user_id", "status", "reference", "updated_since", "q").long()
	ListEvents   = route(Backend, "GET /v1/admin/events", "limit", "after", "wait", "type...", "sku", "user_id", "order_id", "newest")
	Audit        = route(Backend, "GET /v1/admin/audit").long()
	GetCapacity  = route(Backend, "GET /v1/admin/capacity")
	SetCapacity  = route(Backend, "PUT /v1/admin/capacity")

	ListWebhooks  = route(Backend, "GET /v1/admin/webhooks")
	RewindWebhook = route(Backend, "PUT /v1/admin/webhooks/:id/cursor")

	GetLive      = route(API, "GET /v1/admin/live")
	ListParked   = route(API, "GET /v1/admin/parked", "limit", "after")
	DeleteParked = route(API, "DELETE /v1/admin/parked/:id")
	ReplayParked = route(API, "POST /v1/admin/parked/:id/replay")

	ListHotProducts    = route(API, "GET /v1/admin/hot-products", "limit", "after")
	MarkHot            = route(API, "PUT /v1/admin/hot-products/:sku")
	UnmarkHot          = route(API, "DELETE /v1/admin/hot-products/:sku")
	ListTopProducts    = route(API, "GET /v1/admin/top-products", "limit", "after")
	ListSources        = route(API, "GET /v1/admin/sources", "limit", "after")
	ListSourceRequests = route(API, "GET /v1/admin/sources/:source/requests", "limit", "after")
	ListBlocks         = route(API, "GET /v1/admin/blocks", "limit", "after")
	BlockSource        = route(API, "PUT /v1/admin/blocks/:source")
	UnblockSource      = route(API, "DELETE /v1/admin/blocks/:source")
	ListExemptions     = route(API, "GET /v1/admin/auto-block/exemptions", "limit", "after")
	GetAutoBlock       = route(API, "GET /v1/admin/auto-block")
	SetAutoBlock       = route(API, "PUT /v1/admin/auto-block")
	ResetAutoBlock     = route(API, "DELETE /v1/admin/auto-block")
)

// Routes lists every route above.
var Routes []*Route

// Role is the part of cartq that answers a route. Clients always call the API.
type Role int

// The API answers its own routes, and passes on those of the Backend.
const (
	API Role = iota
	Backend
)

// LongTimeout is the time that the servers give a Long route.
const LongTimeout = 10 * time.Minute

// Route is one call of the API.
type Route struct {
	Role Role
	// Path has a segment such as :sku for each name that it takes.
	Method, Path string
	// Query has the query parameters, each with whether it may be repeated.
	Query map[string]bool
	// Long says that the call goes through a whole table.
	Long bool
}

func route(role Role, call string, query ...string) *Route {
	r := &Route{Role: role, Query: map[string]bool{}}
	r.Method, r.Path, _ = strings.Cut(call, " ")
	for _, param := range query {
		name, repeats := strings.CutSuffix(param, "...")
		r.Query[name] = repeats
	}
	Routes = append(Routes, r)
	return r
}

func (r *Route) long() *Route {
	r.Long = true
	return r
}

// AdminOnly reports whether the route takes the admin key. The path alone decides
// that, so no admin route can be left open by mistake.
func (r *Route) AdminOnly() bool { return strings.HasPrefix(r.Path, "/v1/admin/") }
