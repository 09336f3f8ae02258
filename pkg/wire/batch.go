package wire

// The limits of one batch.
const (
	MaxBatchEntries = 1000
	MaxBatchItems   = 20_000
	MaxBatchBytes   = 4 << 20
)

// JSONLines is the Accept header that asks for an answer in parts, one JSON document a line.
const JSONLines = "application/x-ndjson"

// BatchEntry is one request of a batch: the body and the headers that it would have alone.
type BatchEntry struct {
	Basket
	IdempotencyKey   string `json:"idempotency_key,omitzero"`
	IdempotencyRetry bool   `json:"idempotency_retry,omitzero"`
}

// BatchAnswer is the answer to a batch, or one line of it. The server writes more
// fields of a request and of a problem than the client reads, hence the parameters.
type BatchAnswer[Request, Problem any] struct {
	// Indexes says which entry each result is for. Without it, they are all there, in order.
	// A lone result is for all the entries that it lists.
	Indexes []int `json:"indexes,omitzero"`
	// IDs has the request of each of those entries, if they share a result. That result
	// then lacks the ID, the user and the source.
	IDs     []string                        `json:"ids,omitzero"`
	Results []BatchResult[Request, Problem] `json:"results"`
}

// BatchResult is the answer that one entry would have had alone.
type BatchResult[Request, Problem any] struct {
	StatusCode int      `json:"status_code"`
	Request    *Request `json:"request,omitzero"`
	Problem    *Problem `json:"problem,omitzero"`
	// RetryAfter is in seconds.
	RetryAfter int `json:"retry_after,omitzero"`
}
