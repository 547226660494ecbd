package conditions_test

import (
	"strings"
	"time"
	"unicode/utf8"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quintet-ml/quintet/shared/conditions"
)

var early, late = time.Unix(1000, 0), time.Unix(2000, 0)

func withTrue(types ...string) map[string]any {
	var list []any
	for _, conditionType := range types {
		list = append(list, map[string]any{"type": conditionType, "status": "True", "reason": "R", "lastTransitionTime": "2026-01-01T00:00:00Z"})
	}
	return map[string]any{"status": map[string]any{"conditions": list}}
}

var _ = Describe("A job's conditions", func() {
	var list conditions.JobList
	BeforeEach(func() {
		list = nil
		list.Set(conditions.Created, true, "A", "first", early)
		list.Set(conditions.Running, true, "A", "", early)
	})

	It("stay in place on a new message, and move last on a new reason with their transition time", func() {
		Expect(list.Set(conditions.Created, true, "A", "second", late)).To(BeFalse())
		Expect(list[0].Message).To(Equal("second"))
		Expect(list.Set(conditions.Created, true, "B", "", late)).To(BeTrue())
		Expect(list[1]).To(And(HaveField("Type", conditions.Created), HaveField("LastTransitionTime.Time", BeTemporally("==", early))))
	})

	It("never change after the end", func() {
		list.Set(conditions.Failed, true, "A", "", late)
		Expect(list.Set(conditions.Succeeded, true, "A", "", late)).To(BeFalse())
		Expect(list.Find(conditions.Succeeded)).To(BeNil())
	})

	It("cut a long message between characters", func() {
		list.Set(conditions.Blocked, true, "A", strings.Repeat("é", 1000), late)
		Expect(len(list[2].Message)).To(BeNumerically("<=", conditions.MaxMessageBytes))
		Expect(utf8.ValidString(list[2].Message)).To(BeTrue())
	})
})

var _ = DescribeTable("The rules catch", func(before, after map[string]any, complaint string) {
	Expect(conditions.Check(before)).To(Succeed())
	Expect(conditions.CheckTransition(before, after)).To(MatchError(ContainSubstring(complaint)))
},
	Entry("two outcomes", withTrue(), withTrue("Succeeded", "Failed"), "both Succeeded and Failed"),
	Entry("running after the end", withTrue("Running"), withTrue("Running", "Failed"), "Running is true after the end"),
	Entry("a type twice", withTrue(), withTrue("Created", "Created"), "listed twice"),
	Entry("an outcome that changes", withTrue("Failed"), withTrue("Succeeded"), "Failed was true"),
)
