package api_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cartq/api/apitest"
	"cartq/pkg/wire"
)

func TestTheRouteTableIsWhatOpenAPIDescribes(t *testing.T) {
	doc, err := apitest.Document()
	must(t, err)
	var documented, routed []string
	for template, item := range doc.Paths.Map() {
		path := strings.NewReplacer("{", ":", "}", "").Replace(template)
		for method, operation := range item.Operations() {
			repeats := map[string]bool{}
			for _, param := range slices.Concat(item.Parameters, operation.Parameters) {
				if param.Value.In == "query" {
					repeats[param.Value.Name] = param.Value.Schema.Value.Type.Is("array")
				}
			}
			if strings.HasPrefix(path, "/v1/") {
				documented = append(documented, fmt.Sprintln(method, path, repeats))
			}
		}
	}
	for _, route := range wire.Routes {
		routed = append(routed, fmt.Sprintln(route.Method, route.Path, route.Query))
	}
	for _, route := range slices.Concat(documented, routed) {
		if inDoc, inTable := slices.Contains(documented, route), slices.Contains(routed, route); inDoc != inTable {
			t.Errorf("in openapi.yaml: %t, in wire.Routes: %t: %s", inDoc, inTable, route)
		}
	}
}

func TestNoRouteDropsPartOfItsQuery(t *testing.T) {
	s := openShop(t)
	for _, route := range wire.Routes {
		call := route.Method + " " + regexp.MustCompile(`:\w+`).ReplaceAllString(route.Path, "x")
		refused := func(query string, causes ...string) {
			detail := s.do(call+"?"+query, "").want(400, "code=invalid_request").field("detail")
			for _, cause := range causes {
				if !strings.Contains(detail, cause) {
					t.Errorf("%s?%s: %q does not mention %s", call, query, detail, cause)
				}
			}
		}
		refused("colour=red", append(slices.Collect(maps.Keys(route.Query)), "colour")...)
		if _, known := route.Query["wait"]; !known {
			refused("wait=1s", `"wait" is not`)
		}
		for name, repeats := range route.Query {
			if !repeats {
				refused(name+"=1&"+name+"=1", name+" is given 2 times")
			}
		}
	}
}
