package client

import (
	"context"
	"iter"
	"maps"
	"net/url"
)

// list fetches page after page as the loop asks for them. An error ends it.
func list[T any](ctx context.Context, c *Client, first *call) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		values := url.Values{}
		maps.Copy(values, first.query)
		for {
			call := *first
			call.query = values
			page, err := fetch[Page[T]](ctx, c, &call)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			// At its end, the event feed returns the cursor that it was given.
			if page.Next == "" || page.Next == values.Get("after") {
				return
			}
			values.Set("after", page.Next)
		}
	}
}

// Collect reads a whole list into memory.
func Collect[T any](list iter.Seq2[T, error]) ([]T, error) {
	var items []T
	for item, err := range list {
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}
