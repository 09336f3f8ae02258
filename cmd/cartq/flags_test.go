package main

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the flag tables in docs/configuration.md")

// flagTables has a table for each set of commands that share flags.
func flagTables() string {
	var rows, headings []string
	users, tables := map[string][]string{}, map[string]string{}
	model := newParser(&commands{}).Model
	for _, command := range append(model.Children, model.Node) {
		for _, f := range command.Flags {
			row := fmt.Sprintf("| `--%s` | %s | %s |\n", f.Name, strings.ReplaceAll("`"+f.Default+"`", "``", ""), f.Help)
			if f.Name == "help" {
				continue
			} else if users[row] == nil {
				rows = append(rows, row)
			}
			users[row] = append(users[row], command.Name)
		}
	}
	for _, row := range rows {
		heading := strings.Replace(strings.Join(users[row], ", "), "cartq", "Every command", 1)
		if tables[heading] == "" {
			headings = append(headings, heading)
		}
		tables[heading] += row
	}
	var page string
	for _, heading := range headings {
		page += "\n### " + heading + "\n\n| Flag | Default | Does |\n|---|---|---|\n" + tables[heading]
	}
	return page
}

func TestConfigurationPageListsEveryFlag(t *testing.T) {
	const path, marker = "../../docs/configuration.md", "-->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	prose, tables, _ := strings.Cut(string(page), marker)
	if *update {
		err = os.WriteFile(path, []byte(prose+marker+flagTables()), 0o644)
	} else if tables != flagTables() {
		t.Error("docs/configuration.md is out of date; run this test with -update")
	}
	if err != nil {
		t.Fatal(err)
	}
}
