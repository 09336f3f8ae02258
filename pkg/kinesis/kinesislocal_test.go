package kinesis

import (
	"context"
	"os"
	"os/exec"

	"cartq/localstack"
)

// kinesisLocalVariable is the folder of the npm package kinesis-local, which is the
// server inside LocalStack. If it is set, that server takes kinesalite's place.
const kinesisLocalVariable = "CARTQ_TEST_KINESIS_LOCAL"

// The server has no setting for its address, and would listen on all of them.
const onLoopback = `const {prototype} = require("net").Server, {listen} = prototype
prototype.listen = function (port, ...rest) { return listen.call(this, Number(port), "127.0.0.1", rest.at(-1)) }
require("./main.js")`

func startKinesisLocal(ctx context.Context, home string) (*localstack.Process, error) {
	server, err := localstack.NewProcess("kinesis-local", home, func(_, port string) *exec.Cmd {
		cmd := exec.Command("node", "--eval", onLoopback)
		cmd.Dir = home
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "KINESIS_MOCK_PLAIN_PORT=" + port, "KINESIS_MOCK_TLS_PORT=0", "SHARD_LIMIT=1000"}
		return cmd
	})
	if err != nil {
		return nil, err
	}
	return server, server.Start(ctx)
}
