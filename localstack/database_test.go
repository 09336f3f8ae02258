package localstack

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
)

func TestDatabasesSurviveARestartAndLeaveNothingBehind(t *testing.T) {
	for name, start := range map[string]func(*testing.T) *database{
		"postgres": func(t *testing.T) *database { return must(StartPostgres(t.Context())).database },
		"mariadb":  func(t *testing.T) *database { return must(StartMariaDB(t.Context())).database },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := start(t)
			url := must(server.NewDatabase(t.Context()))
			database, _, _ := strings.Cut(url[strings.LastIndex(url, "/")+1:], "?")
			if err := server.Restart(t.Context()); err != nil {
				t.Error(err)
			}
			if err := server.exec(t.Context(), "DROP DATABASE "+database); err != nil {
				t.Errorf("the database did not survive: %v", err)
			}
			if err := server.Stop(); err != nil {
				t.Error(err)
			}
			if _, err := os.Stat(server.dir); !errors.Is(err, fs.ErrNotExist) || server.Running() {
				t.Errorf("after Stop: folder error %v, running %v", err, server.Running())
			}
		})
	}
}

func TestAMissingProgramNamesItsPackage(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := StartAWS(t.Context()); err == nil || !strings.Contains(err.Error(), `"nodejs"`) {
		t.Errorf("got %v, want the name of the package", err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
