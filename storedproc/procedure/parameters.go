package procedure

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"cartq/pkg/schema"
)

var errWouldBeCut = errors.New("an argument is longer than its parameter")

// parameter is one of the procedure's. SQL Server, and MySQL outside strict mode, cut
// an argument to its length without a word, and two users would then share a cart.
type parameter struct {
	dataType string
	// length is zero if there is no limit.
	length int
}

func (p parameter) holds(text string) bool {
	switch {
	case p.length <= 0:
		return true
	case strings.HasSuffix(p.dataType, "binary"):
		return len(text) <= p.length
	case p.dataType == "nchar" || p.dataType == "nvarchar":
		return len(utf16.Encode([]rune(text))) <= p.length
	}
	return utf8.RuneCountInString(text) <= p.length
}

func (s *Store) readParameters(ctx context.Context, conn *sql.Conn, schemaName, name string) error {
	if s.dialect.parameters == "" {
		return nil
	}
	var parameters []parameter
	err := schema.Each(ctx, conn, func(rows *sql.Rows) error {
		var p parameter
		err := rows.Scan(&p.dataType, &p.length)
		parameters = append(parameters, p)
		return err
	}, s.dialect.parameters, schemaName, name)
	if err != nil {
		return fmt.Errorf("read the procedure's parameters: %w", err)
	}
	s.parameters.Store(parameters)
	return nil
}

// checkArguments takes the procedure's first arguments, in order.
func (s *Store) checkArguments(arguments ...string) error {
	parameters, _ := s.parameters.Load().([]parameter)
	for i, p := range parameters[:min(len(parameters), len(arguments))] {
		if !p.holds(arguments[i]) {
			return fmt.Errorf("%w: number %d is %s(%d)", errWouldBeCut, i+1, p.dataType, p.length)
		}
	}
	return nil
}
