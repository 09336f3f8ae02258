package rules

import (
	"maps"
	"slices"
)

// needs is what rules found that they need, and whether the scope has it.
type needs struct {
	users, skus map[string]bool
	unmet       bool
}

// Needs is for a rule that learns from the state whom or what else it must
// change. It reports whether any of these users or SKUs is not locked. The rule
// may then return anything: its changes and its answer are thrown away, and it is
// run again on the Wider scope. Going on to name all that it needs saves runs.
func (s *State) Needs(users, skus []string) bool {
	if s.needs.users == nil {
		s.needs.users, s.needs.skus = setOf(s.scope.Users), setOf(s.scope.SKUs)
		for sku := range s.Products {
			s.needs.skus[sku] = true
		}
	}
	usersUnmet, skusUnmet := noteMissing(s.needs.users, users), noteMissing(s.needs.skus, skus)
	s.needs.unmet = s.needs.unmet || usersUnmet || skusUnmet
	return usersUnmet || skusUnmet
}

// Wider returns the scope to run the rule again on, if it must be run again.
func (s *State) Wider() (scope Scope, again bool) {
	if scope = s.scope; s.needs.unmet {
		scope.Users, scope.SKUs = slices.Collect(maps.Keys(s.needs.users)), slices.Collect(maps.Keys(s.needs.skus))
	}
	return scope, s.needs.unmet
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

func noteMissing(locked map[string]bool, names []string) (missing bool) {
	for _, name := range names {
		if !locked[name] {
			locked[name], missing = false, true
		}
	}
	return missing
}
