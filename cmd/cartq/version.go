package main

import (
	"fmt"
	"runtime"
)

// version is set by the linker in `make build` and `make dist`.
var version = "dev"

type versionCmd struct{}

func (versionCmd) Run() error {
	_, err := fmt.Printf("cartq %s (%s, %s/%s)\n", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
