package checker

import "testing"

func TestAReceiverMustSeeEveryEventInOrder(t *testing.T) {
	a, b, c := Logged{ID: 1}, Logged{ID: 5}, Logged{ID: 6}
	for name, received := range map[string][]Logged{
		"": {a, b, a, b, c, b}, "a gap": {a, c}, "out of order": {a, c, b}, "no end": {a, b}, "one too many": {a, b, c, {ID: 7}},
		"another event": {a, {ID: 5, Event: Event{Delta: 1}}, c},
	} {
		v := Violations{}
		if v.CheckWebhook([]Logged{a, b, c}, received); (len(v) == 0) != (name == "") {
			t.Errorf("%q: got %v", name, v)
		}
	}
}

func TestLocationsMustShowEachCountAndShipmentOnce(t *testing.T) {
	visits := []*Visit{{Counted: Units{"A": 3}, Changes: []Change{{Kind: "shipped", SKU: "A"}}}}
	for name, shelves := range map[string]Shelves{
		"":              {WestUnits + 9, Units{East: 7, West: WestUnits - 1, Bay: 3}},
		"a wrong sum":   {WestUnits + 8, Units{East: 7, West: WestUnits - 1, Bay: 3}},
		"a wrong shelf": {WestUnits + 9, Units{East: 6, West: WestUnits, Bay: 3}},
		"a lost count":  {WestUnits + 6, Units{East: 7, West: WestUnits - 1}},
	} {
		v := Violations{}
		if v.CheckLocations(visits, []string{"A"}, map[string]Shelves{"A": shelves}); (len(v) == 0) != (name == "") {
			t.Errorf("%q: got %v", name, v)
		}
	}
}
