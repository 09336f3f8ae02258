package awsconf

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"cartq/pkg/pause"
)

const (
	createTimeout = 5 * time.Minute
	createPoll    = 250 * time.Millisecond
)

// Item is a DynamoDB item, a key, or the values of an expression.
type Item = map[string]types.AttributeValue

// String is a string attribute.
func String(value string) types.AttributeValue { return &types.AttributeValueMemberS{Value: value} }

// Number is a number attribute.
func Number(value int64) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatInt(value, 10)}
}

// ConditionFailed reports whether a write was refused by its condition. The
// write may still be the caller's own, from an attempt whose answer was lost.
func ConditionFailed(err error) bool {
	_, failed := errors.AsType[*types.ConditionalCheckFailedException](err)
	return failed
}

// CheckVersion refuses an item whose format version is not the one that this release reads.
func CheckVersion(stored, known int) error {
	if stored != known {
		return fmt.Errorf("it has format version %d, and this release reads %d", stored, known)
	}
	return nil
}

// Key is a table's or an index's key: a partition key, and perhaps a sort key.
func Key(names ...string) []types.KeySchemaElement {
	kinds := [...]types.KeyType{types.KeyTypeHash, types.KeyTypeRange}
	key := make([]types.KeySchemaElement, len(names))
	for i, name := range names {
		key[i] = types.KeySchemaElement{AttributeName: aws.String(name), KeyType: kinds[i]}
	}
	return key
}

// Attribute declares an attribute that is part of a Key.
func Attribute(name string, kind types.ScalarAttributeType) types.AttributeDefinition {
	return types.AttributeDefinition{AttributeName: aws.String(name), AttributeType: kind}
}

// EnsureTable creates an on-demand table unless it exists, and waits until it
// is usable. A table with another key is refused.
func EnsureTable(ctx context.Context, client *dynamodb.Client, table *dynamodb.CreateTableInput, log *slog.Logger) error {
	table.BillingMode = types.BillingModePayPerRequest
	err := Await(ctx, func(ctx context.Context) (bool, error) {
		found, err := client.DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: table.TableName})
		if _, missing := errors.AsType[*types.ResourceNotFoundException](err); missing {
			return false, createTable(ctx, client, table, log)
		}
		if err != nil {
			return false, err
		}
		if got, want := keyNames(found.Table.KeySchema), keyNames(table.KeySchema); !maps.Equal(got, want) {
			return false, fmt.Errorf("it exists with the key %v, not %v; choose another prefix", got, want)
		}
		return found.Table.TableStatus == types.TableStatusActive || found.Table.TableStatus == types.TableStatusUpdating, nil
	})
	if err != nil {
		return fmt.Errorf("set up table %s: %w", *table.TableName, err)
	}
	return nil
}

// Await polls something that AWS is making until it is usable.
func Await(ctx context.Context, usable func(context.Context) (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, createTimeout)
	defer cancel()
	// The pause starts short, as emulators are done at once.
	for delay := time.Millisecond; ; delay = min(4*delay, createPoll) {
		if done, err := usable(ctx); done || err != nil {
			return err
		}
		if err := pause.For(ctx, delay); err != nil {
			return fmt.Errorf("it did not become active: %w", err)
		}
	}
}

func createTable(ctx context.Context, client *dynamodb.Client, table *dynamodb.CreateTableInput, log *slog.Logger) error {
	_, err := client.CreateTable(ctx, table)
	// DescribeTable lags behind CreateTable, and another setup may be running.
	if _, exists := errors.AsType[*types.ResourceInUseException](err); exists {
		return nil
	}
	if err == nil {
		log.Info("created table", "name", *table.TableName)
	}
	return err
}

func keyNames(key []types.KeySchemaElement) map[types.KeyType]string {
	names := map[types.KeyType]string{}
	for _, part := range key {
		names[part.KeyType] = aws.ToString(part.AttributeName)
	}
	return names
}
