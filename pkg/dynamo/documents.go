package dynamo

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"cartq/pkg/awsconf"
	"cartq/pkg/cart"
)

// sweepAfter is longer than any two clocks should differ.
const sweepAfter = time.Minute

// Documents is cart.Documents on the table PREFIX-hot-products. A kind is one partition.
type Documents struct {
	client *dynamodb.Client
	table  *string
}

type documentItem struct {
	Kind    string `dynamodbav:"kind"`
	Name    string `dynamodbav:"name"`
	Version int    `dynamodbav:"v"`
	Body    []byte `dynamodbav:"body,omitempty"`
	// ValidUntil is in Unix milliseconds, which the TTL is too coarse for.
	ValidUntil int64 `dynamodbav:"valid_until,omitempty"`
	ExpiresAt  int64 `dynamodbav:"expires_at,omitempty"`
}

// NewDocuments returns the document store.
func NewDocuments(cfg aws.Config, prefix string) *Documents {
	return &Documents{client: dynamodb.NewFromConfig(cfg), table: documentsTable(prefix)}
}

// Put implements cart.Documents.
func (d *Documents) Put(ctx context.Context, doc cart.Document) error {
	item := documentItem{Kind: doc.Kind, Name: doc.Key, Version: formatVersion}
	if len(doc.Body) > 0 {
		item.Body = doc.Body
	}
	if !doc.ExpiresAt.IsZero() {
		item.ValidUntil, item.ExpiresAt = doc.ExpiresAt.UnixMilli(), ttl(doc.ExpiresAt)
	}
	stored, err := attributevalue.MarshalMap(&item)
	if err != nil {
		return err
	}
	_, err = d.client.PutItem(ctx, &dynamodb.PutItemInput{TableName: d.table, Item: stored})
	return err
}

// Delete implements cart.Documents.
func (d *Documents) Delete(ctx context.Context, kind, key string) error {
	_, err := d.client.DeleteItem(ctx, &dynamodb.DeleteItemInput{TableName: d.table, Key: documentKey(kind, key)})
	return err
}

// List implements cart.Documents.
func (d *Documents) List(ctx context.Context, kind string) ([]cart.Document, error) {
	pages := dynamodb.NewQueryPaginator(d.client, &dynamodb.QueryInput{
		TableName:                 d.table,
		KeyConditionExpression:    aws.String("kind = :kind"),
		ExpressionAttributeValues: awsconf.Item{":kind": awsconf.String(kind)},
		ConsistentRead:            aws.Bool(kind != cart.ReportKind),
	})
	var docs []cart.Document
	var stale *documentItem
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, stored := range page.Items {
			var item documentItem
			err := attributevalue.UnmarshalMap(stored, &item)
			if err := cmp.Or(awsconf.CheckVersion(item.Version, formatVersion), err); err != nil {
				return nil, fmt.Errorf("document %s/%q: %w", kind, item.Name, err)
			}
			switch until := fromMillis(item.ValidUntil); {
			case until.IsZero() || time.Until(until) > 0:
				docs = append(docs, cart.Document{Kind: kind, Key: item.Name, Body: item.Body, ExpiresAt: until})
			case time.Since(until) > sweepAfter:
				stale = &item
			}
		}
	}
	if stale != nil {
		d.sweep(ctx, stale)
	}
	return docs, nil
}

// sweep deletes an expired item, unless it was put again. Left to TTL, it would
// be read and paid for by every List for days.
func (d *Documents) sweep(ctx context.Context, item *documentItem) {
	// After a failure the next List tries again.
	_, _ = d.client.DeleteItem(ctx, &dynamodb.DeleteItemInput{
		TableName:                 d.table,
		Key:                       documentKey(item.Kind, item.Name),
		ConditionExpression:       aws.String("valid_until = :until"),
		ExpressionAttributeValues: awsconf.Item{":until": awsconf.Number(item.ValidUntil)},
	})
}

func documentKey(kind, key string) awsconf.Item {
	return awsconf.Item{"kind": awsconf.String(kind), "name": awsconf.String(key)}
}
