package client

// AlwaysBatch makes even a lone call use the batch routes.
func (c *Client) AlwaysBatch() { c.submits.smallest, c.polls.smallest = 1, 1 }
