package localstack

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"

	"cartq/pkg/awsconf"
)

// Config is Env for SDK clients in this process.
func (e Endpoints) Config() aws.Config {
	return awsconf.Tune(aws.Config{
		Region:       "us-east-1",
		Credentials:  credentials.NewStaticCredentialsProvider("local", "local", ""),
		BaseEndpoint: &e.DynamoDB,
		ServiceOptions: []func(string, any){func(_ string, options any) {
			if o, ok := options.(*kinesis.Options); ok {
				o.BaseEndpoint = &e.Kinesis
			}
		}},
	})
}
