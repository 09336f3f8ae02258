package main

import (
	"context"
	"errors"
	"fmt"
)

type auditCmd struct {
	remote
}

func (c *auditCmd) Run(ctx context.Context) error {
	server, err := c.connect()
	if err != nil {
		return err
	}
	report, err := server.Audit(ctx)
	if err != nil {
		return c.advise(err)
	}
	if report.OK {
		fmt.Println("The audit is clean: the stock counters match the carts and orders.")
		return nil
	}
	for _, problem := range report.Problems {
		fmt.Println(problem)
	}
	return errors.New("the audit is not clean: find out what else writes to the database before selling more of these products")
}
