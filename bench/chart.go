package main

import (
	"fmt"
	"html"
	"slices"
	"strings"
)

// The chart's layout, in pixels.
const (
	chartWidth  = 760
	chartMargin = 16
	barStart    = 124
	longestBar  = 550
	lineHeight  = 22
	barHeight   = 15
)

const chartStyle = `<style>
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.work { font-weight: 600 }
.page { fill: #fff } .cartq { fill: #0969da } .peer { fill: #afb8c1 } .range { stroke: #1f2328 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 }
  .page { fill: #0d1117 } .cartq { fill: #4493f8 } .peer { fill: #59636e } .range { stroke: #e6edf3 }
}
</style>`

// chart draws each row as a group of bars on a scale of its own, from zero. A
// bar is the median, and the line across its end is the range.
func chart(rows []row) string {
	var body strings.Builder
	y := chartMargin
	for _, r := range rows {
		y += lineHeight
		fmt.Fprintf(&body, "<text class=\"work\" x=\"%d\" y=\"%d\">%s (%s)</text>\n",
			chartMargin, y-8, html.EscapeString(strings.ReplaceAll(r.Work, "`", "")), r.Unit)
		bars := append([]series{{Name: "cartq", Samples: r.Cartq}}, r.Beside...)
		var longest float64
		for _, bar := range bars {
			longest = max(longest, slices.Max(bar.Samples))
		}
		class := "cartq"
		for _, bar := range bars {
			drawBar(&body, bar, class, y, longestBar/longest)
			class, y = "peer", y+lineHeight
		}
		y += lineHeight / 2
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img">
<title>Requests decided a second, by cartq and by its peers</title>
%s
<rect class="page" width="100%%" height="100%%"/>
%s</svg>
`, chartWidth, y, chartStyle, &body)
}

func drawBar(svg *strings.Builder, bar series, class string, top int, pixelsPerUnit float64) {
	baseline, middle := top+barHeight-3, top+barHeight/2
	low := barStart + slices.Min(bar.Samples)*pixelsPerUnit
	high := barStart + slices.Max(bar.Samples)*pixelsPerUnit
	fmt.Fprintf(svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`, barStart-8, baseline, html.EscapeString(bar.Name))
	fmt.Fprintf(svg, `<rect class="%s" x="%d" y="%d" width="%.1f" height="%d"/>`,
		class, barStart, top, bar.Samples.median()*pixelsPerUnit, barHeight)
	fmt.Fprintf(svg, `<path class="range" d="M%.1f %dH%.1f"/>`, low, middle, high)
	fmt.Fprintf(svg, "<text x=\"%.1f\" y=\"%d\">%s</text>\n", high+6, baseline, number(bar.Samples.median()))
}
