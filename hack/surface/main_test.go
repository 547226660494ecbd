package main

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAListGrowsAndNeverShrinks(t *testing.T) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "list.txt")
	g.Expect(keep(path, []string{"b", "a"})).To(Succeed())
	g.Expect(keep(path, []string{"c", "b", "a"})).To(Succeed())
	g.Expect(keep(path, []string{"a", "c"})).To(MatchError(HaveSuffix("promises:\n  b\n")))
	g.Expect(os.ReadFile(path)).To(BeEquivalentTo("a\nb\nc\n"))
}

func TestANewRequiredFieldChangesItsParentsLine(t *testing.T) {
	NewWithT(t).Expect(limitsOf(schema{Required: []string{"a", "b"}})).NotTo(Equal(limitsOf(schema{Required: []string{"a"}})))
}
