package procedure

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"strings"
	"testing"

	mssql "github.com/microsoft/go-mssqldb"

	"cartq/pkg/cart"
)

func TestSQLServersErrorsAreJudgedTogether(t *testing.T) {
	rolledBack := mssql.Error{Number: 3998, Class: 16}
	for first, want := range map[*mssql.Error]trouble{{Number: 1205, Class: 13}: contention, {Number: 9002, Class: 17}: outage, {Number: 547, Class: 16}: fault} {
		reported := rolledBack
		reported.All = []mssql.Error{*first, rolledBack}
		if got := classifySQLServer(fmt.Errorf("call: %w", reported)); got != want {
			t.Errorf("%d is %v, want %v", first.Number, got, want)
		}
	}
}

func TestAParametersLengthIsInItsTypesUnits(t *testing.T) {
	for dataType, length := range map[string]int{"varchar": 2, "nvarchar": 3, "varbinary": 6} {
		if text := "é👟"; !(parameter{dataType, length}).holds(text) || (parameter{dataType, length - 1}).holds(text) {
			t.Errorf("%q should just fit %s(%d)", text, dataType, length)
		}
	}
}

func TestAnArgumentThatWouldBeCutFailsItsRequest(t *testing.T) {
	narrow := map[string]string{
		"mysql": `SET SESSION sql_mode = '';
			CREATE PROCEDURE narrow(u varchar(4), s varchar(1), q int, OUT result int) CALL add_to_cart(u, s, q, result)`,
		"sqlserver": `CREATE PROCEDURE narrow @u nvarchar(4), @s nvarchar(1), @q int, @result int OUTPUT AS
			EXEC add_to_cart @u, @s, @q, @result OUTPUT`,
	}
	for _, server := range servers {
		if narrow[server.name] == "" {
			continue // PostgreSQL's parameters have no length
		}
		s := newShop(t, server)
		s.exec(narrow[server.name])
		s.Store = s.backend("narrow")
		check(t, s.Migrate(t.Context()))
		s.wantOutcomes(batch(one("anna", "A", 1), one("annabel", "A", 2), one("anna", "AB", 4)),
			succeeded, cart.Outcome{Reason: cart.Failed, SKU: "A"}, cart.Outcome{Reason: cart.Failed, SKU: "AB"})
		s.wantHeld("A", 1)
		if !strings.Contains(s.logged.String(), errWouldBeCut.Error()) {
			t.Errorf("the log gives the wrong cause: %s", s.logged)
		}
	}
}

func TestAProcedureMayUseTemporaryTablesOnMySQL(t *testing.T) {
	s := newShop(t, servers[1])
	s.exec(`CREATE PROCEDURE scratch(u varchar(128), s varchar(128), q int, OUT result int) BEGIN
		CREATE TEMPORARY TABLE IF NOT EXISTS notes (n int); INSERT INTO notes VALUES (q); CALL add_to_cart(u, s, q, result); END`)
	s.Store = s.backend("scratch")
	s.wantOutcomes(batch(one("u", "A", 1)), succeeded)

	// A user with rights on the shop's database alone.
	address, err := url.Parse(s.address)
	check(t, err)
	password := rand.Text()
	s.exec("CREATE USER modest@'127.0.0.1' IDENTIFIED BY '" + password + "'; GRANT ALL ON " + address.Path[1:] + ".* TO modest@'127.0.0.1'")
	defer s.exec("DROP USER modest@'127.0.0.1'")
	address.User = url.UserPassword("modest", password)
	s.address = address.String()
	got, err := s.backend("scratch").Reserve(t.Context(), batch(one("u", "A", 1)))
	check(t, err)
	if got[0] != succeeded && !strings.Contains(s.logged.String(), "SESSION_VARIABLES_ADMIN") {
		t.Errorf("got %+v, and the log gives no remedy: %s", got, s.logged)
	}
}
