package peer

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	awskinesis "github.com/aws/aws-sdk-go-v2/service/kinesis"

	"cartq/pkg/awsconf"
	"cartq/pkg/cart"
	"cartq/pkg/kinesis"
)

const (
	patternPrefix = "pattern"
	statusTable   = patternPrefix + "-statuses"
	hotTable      = patternPrefix + "-hot"
	// pollInterval is slow on purpose: faster polls take the emulators' time from the worker.
	pollInterval = 250 * time.Millisecond
)

// pattern is peer C: one SDK call per step and one record at a time. It reads
// its shards through cartq's consumer, so KCL is paced the same and checkpoints
// once a batch, and its worker calls the procedure with no HTTP hop between.
type pattern struct {
	inventory *procedure
	tables    *dynamodb.Client
	streams   *awskinesis.Client
}

func openPattern(ctx context.Context, config Config, log *slog.Logger) (*pattern, error) {
	inventory, err := openProcedure(ctx, config)
	if err != nil {
		return nil, err
	}
	cfg, err := awsconf.Load(ctx)
	if err != nil {
		return nil, err
	}
	p := &pattern{inventory, dynamodb.NewFromConfig(cfg), awskinesis.NewFromConfig(cfg)}
	for _, name := range []string{statusTable, hotTable} {
		err := awsconf.EnsureTable(ctx, p.tables, &dynamodb.CreateTableInput{
			TableName:            &name,
			KeySchema:            awsconf.Key("id"),
			AttributeDefinitions: []types.AttributeDefinition{awsconf.Attribute("id", types.ScalarAttributeTypeS)},
		}, log)
		if err != nil {
			return nil, err
		}
	}
	if err := kinesis.Setup(ctx, cfg, patternPrefix, map[cart.Lane]int{cart.Hot: 1, cart.Normal: 1}, log); err != nil {
		return nil, err
	}
	go func() {
		log.Info("the worker stopped", "error", kinesis.NewConsumer(cfg, patternPrefix, log).Consume(ctx, p.work))
	}()
	return p, nil
}

// stock also marks the catalogue's first product hot.
func (p *pattern) stock(ctx context.Context, catalog Catalog) error {
	_, err := p.tables.PutItem(ctx, &dynamodb.PutItemInput{TableName: aws.String(hotTable), Item: key(catalog.SKU(0))})
	return errors.Join(err, p.inventory.stock(ctx, catalog))
}

func (p *pattern) add(ctx context.Context, r *cart.Request) (string, error) {
	if err := p.register(ctx, r); err != nil {
		return "", err
	}
	for time.Now().Before(r.Deadline) {
		time.Sleep(pollInterval)
		got, err := p.tables.GetItem(ctx, &dynamodb.GetItemInput{TableName: aws.String(statusTable), Key: key(r.ID), ConsistentRead: aws.Bool(true)})
		if err != nil {
			return "", err
		}
		status, ok := got.Item["status"].(*types.AttributeValueMemberS)
		if ok && status.Value != string(cart.IsQueuing) && status.Value != string(cart.IsRequested) {
			return status.Value, nil
		}
	}
	// A run in which this happens is void, so the timeout's own write is left out.
	return "", errors.New("the request was not decided by its deadline")
}

func (p *pattern) register(ctx context.Context, r *cart.Request) error {
	sku := r.Items[0].SKU
	hot, err := p.tables.GetItem(ctx, &dynamodb.GetItemInput{TableName: aws.String(hotTable), Key: key(sku)})
	if err != nil {
		return err
	}
	partition := r.ID
	if r.Lane = cart.Normal; hot.Item != nil {
		r.Lane, partition = cart.Hot, sku
	}
	_, err = p.tables.PutItem(ctx, &dynamodb.PutItemInput{
		TableName:           aws.String(statusTable),
		ConditionExpression: aws.String("attribute_not_exists(id)"),
		Item: awsconf.Item{
			"id": awsconf.String(r.ID), "status": awsconf.String(string(cart.IsQueuing)),
			"source": awsconf.String(r.Source), "expires_at": awsconf.Number(r.AcceptedAt.Add(retention).Unix()),
		},
	})
	if err != nil {
		return unlessRepeated(err)
	}
	record, err := cart.EncodeRecord([]cart.Request{*r})
	if err != nil {
		return err
	}
	_, err = p.streams.PutRecord(ctx, &awskinesis.PutRecordInput{
		StreamName: aws.String(kinesis.StreamName(patternPrefix, r.Lane)), PartitionKey: &partition, Data: record,
	})
	return err
}

func (p *pattern) work(ctx context.Context, delivery cart.Delivery) error {
	for i := range delivery.Requests {
		if err := p.decide(ctx, &delivery.Requests[i]); err != nil {
			return err
		}
	}
	return nil
}

func (p *pattern) decide(ctx context.Context, r *cart.Request) error {
	if err := p.move(ctx, r.ID, cart.IsQueuing, string(cart.IsRequested)); err != nil {
		return unlessRepeated(err)
	}
	outcome, err := p.inventory.add(ctx, r)
	if err != nil {
		return err
	}
	return p.move(ctx, r.ID, cart.IsRequested, outcome)
}

func (p *pattern) move(ctx context.Context, id string, from cart.Status, to string) error {
	_, err := p.tables.UpdateItem(ctx, &dynamodb.UpdateItemInput{
		TableName:                 aws.String(statusTable),
		Key:                       key(id),
		UpdateExpression:          aws.String("SET #status = :to"),
		ConditionExpression:       aws.String("#status = :from AND attribute_not_exists(timed_out_at)"),
		ExpressionAttributeNames:  map[string]string{"#status": "status"},
		ExpressionAttributeValues: awsconf.Item{":from": awsconf.String(string(from)), ":to": awsconf.String(to)},
	})
	return err
}

// unlessRepeated drops the error of a write that had been made before.
func unlessRepeated(err error) error {
	if awsconf.ConditionFailed(err) {
		return nil
	}
	return err
}

func key(id string) awsconf.Item { return awsconf.Item{"id": awsconf.String(id)} }
