// Package dynamo keeps status items and shared documents in DynamoDB.
//
// It uses no transactions, no PartiQL and no values returned by a failed
// condition, so that ScyllaDB's Alternator can stand in.
package dynamo

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/smithy-go"

	"cartq/pkg/awsconf"
)

const (
	sourceIndex = "source"
	// ttlAttribute holds Unix seconds in both tables.
	ttlAttribute = "expires_at"
	// formatVersion is the "v" of every item in both tables.
	formatVersion = 1
)

func requestsTable(prefix string) *string  { return aws.String(prefix + "-requests") }
func documentsTable(prefix string) *string { return aws.String(prefix + "-hot-products") }

// Setup creates whichever table is missing, and waits until both are usable.
func Setup(ctx context.Context, cfg aws.Config, prefix string, log *slog.Logger) error {
	const text, number = types.ScalarAttributeTypeS, types.ScalarAttributeTypeN
	client := dynamodb.NewFromConfig(cfg)
	for _, table := range []*dynamodb.CreateTableInput{{
		TableName: requestsTable(prefix),
		KeySchema: awsconf.Key("id"),
		AttributeDefinitions: []types.AttributeDefinition{
			awsconf.Attribute("id", text), awsconf.Attribute("indexed_source", text), awsconf.Attribute("accepted_at", number),
		},
		GlobalSecondaryIndexes: []types.GlobalSecondaryIndex{{
			IndexName:  aws.String(sourceIndex),
			KeySchema:  awsconf.Key("indexed_source", "accepted_at"),
			Projection: &types.Projection{ProjectionType: types.ProjectionTypeAll},
		}},
	}, {
		TableName:            documentsTable(prefix),
		KeySchema:            awsconf.Key("kind", "name"),
		AttributeDefinitions: []types.AttributeDefinition{awsconf.Attribute("kind", text), awsconf.Attribute("name", text)},
	}} {
		if err := awsconf.EnsureTable(ctx, client, table, log); err != nil {
			return err
		}
		if err := enableTTL(ctx, client, table.TableName, log); err != nil {
			return fmt.Errorf("turn on TTL for table %s: %w", *table.TableName, err)
		}
	}
	return nil
}

func enableTTL(ctx context.Context, client *dynamodb.Client, table *string, log *slog.Logger) error {
	// Asked first, because turning it on twice is an error.
	if on, err := hasTTL(ctx, client, table); on || err != nil {
		return err
	}
	_, err := client.UpdateTimeToLive(ctx, &dynamodb.UpdateTimeToLiveInput{
		TableName:               table,
		TimeToLiveSpecification: &types.TimeToLiveSpecification{AttributeName: aws.String(ttlAttribute), Enabled: aws.Bool(true)},
	})
	refusal, refused := errors.AsType[smithy.APIError](err)
	if !refused {
		return err
	}
	if refusal.ErrorCode() == "UnknownOperationException" {
		log.Warn("this server has no TTL: expired items are ignored, but never deleted", "table", *table)
		return nil
	}
	if on, _ := hasTTL(ctx, client, table); on { // another setup was quicker
		return nil
	}
	return err
}

func hasTTL(ctx context.Context, client *dynamodb.Client, table *string) (bool, error) {
	out, err := client.DescribeTimeToLive(ctx, &dynamodb.DescribeTimeToLiveInput{TableName: table})
	if err != nil || out.TimeToLiveDescription == nil {
		return false, err
	}
	status := out.TimeToLiveDescription.TimeToLiveStatus
	return status == types.TimeToLiveStatusEnabled || status == types.TimeToLiveStatusEnabling, nil
}
