// Package terminal prints what users and their programs wrote, so that it stays text.
package terminal

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"text/tabwriter"
	"unicode"
)

var colours = regexp.MustCompile("\x1b\\[[0-9;]*m")

// Plain drops colour codes, and spells out every other character that would steer a terminal or
// reorder text. Line ends and tabs stay.
func Plain(text string) string {
	var plain strings.Builder
	for _, r := range colours.ReplaceAllString(strings.ReplaceAll(text, "\r\n", "\n"), "") {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			fmt.Fprintf(&plain, `\u%04x`, r)
		} else {
			plain.WriteRune(r)
		}
	}
	return plain.String()
}

// Line is Plain on one line.
func Line(text string) string { return strings.Join(strings.Fields(Plain(text)), " ") }

// Printf formats, then makes the result Plain.
func Printf(out io.Writer, format string, args ...any) {
	fmt.Fprint(out, Plain(fmt.Sprintf(format, args...)))
}

// Table prints rows in aligned columns.
func Table(out io.Writer, rows [][]string) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Line(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	err := table.Flush()
	for line := range strings.Lines(text.String()) {
		fmt.Fprintln(out, strings.TrimRight(line, " \n"))
	}
	return err
}
