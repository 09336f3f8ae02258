package catalog

import (
	"errors"
	"regexp"
	"strings"
	"time"
)

// timeLayouts are RFC 3339 and what databases and people make of it. Each
// takes fractions of a second too.
var timeLayouts = func() (layouts []string) {
	for _, clock := range []string{"T15:04:05", " 15:04:05", "T15:04", " 15:04"} {
		for _, zone := range []string{"Z07:00", "Z0700", "Z07", " Z07:00", " Z0700"} {
			layouts = append(layouts, "2006-1-2"+clock+zone)
		}
	}
	return layouts
}()

var (
	zoneless = regexp.MustCompile(`^\d{4}[-/.]\d\d?[-/.]\d\d?([T ][\d:.]+( ?[AP]M)?)?$`)
	yearLast = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d\d`)
)

// parseTime insists on a zone: a drop that opens nine hours early is worse
// than an import that has to be repeated.
func parseTime(cell string) (time.Time, error) {
	text := strings.ReplaceAll(strings.Replace(strings.ToUpper(cell), "UTC", "Z", 1), "/", "-")
	for _, layout := range timeLayouts {
		if at, err := time.Parse(layout, text); err == nil {
			return at.UTC(), nil
		}
	}
	const fix = "; write it like 2030-11-28T10:00:00+09:00, or with Z for UTC"
	switch {
	case zoneless.MatchString(text):
		return time.Time{}, errors.New("has no time zone" + fix)
	case yearLast.MatchString(text):
		return time.Time{}, errors.New("does not start with the year, and countries differ on the order of day and month" + fix)
	}
	return time.Time{}, errors.New("is not a date and time" + fix)
}
