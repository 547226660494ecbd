package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

const barWidth = 30

// Progress returns a function that draws a bar on a terminal, and elsewhere prints a line for each quarter.
func Progress(out io.Writer, label string) func(done, total int64) {
	file, isFile := out.(*os.File)
	steps, start, end := int64(4), "", "\n"
	if isFile && term.IsTerminal(int(file.Fd())) {
		steps, start, end = 100, "\r", ""
	}
	shown := int64(-1)
	return func(done, total int64) {
		if total <= 0 {
			return
		}
		done = min(max(done, 0), total)
		if step := done * steps / total; step != shown {
			shown = step
			filled := int(done * barWidth / total)
			fmt.Fprintf(out, "%s%-8s [%s%s] %3d%% of %s%s", start, label, strings.Repeat("=", filled), strings.Repeat(" ", barWidth-filled), done*100/total, Size(total), end)
			if done == total && end == "" {
				fmt.Fprintln(out)
			}
		}
	}
}

// Size puts a number of bytes into binary units.
func Size(bytes int64) string {
	size, units := float64(bytes), []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for size >= 1024 && len(units) > 1 {
		size, units = size/1024, units[1:]
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", size), ".0") + " " + units[0]
}
