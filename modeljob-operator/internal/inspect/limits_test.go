package inspect

import (
	"archive/zip"
	"encoding/binary"
	"runtime"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quintet-ml/quintet/modeljob-operator/internal/format"
)

var _ = DescribeTable("A description of more than 32 MiB is refused unread", func(name string, kind format.Format, wrap func(text string) string) {
	files := one(name, wrap("{"+strings.Repeat(" ", maxText)+"}"))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	Expect(read(files, kind)).Error().To(MatchError(And(ContainSubstring(name), ContainSubstring("the limit is 33554432"))))
	runtime.ReadMemStats(&after)
	Expect(after.TotalAlloc - before.TotalAlloc).To(BeNumerically("<", 4<<20))
},
	Entry("as a header", "m.safetensors", format.Safetensors, func(text string) string {
		return string(binary.LittleEndian.AppendUint64(nil, uint64(len(text)))) + text
	}),
	Entry("in an archive", "m.keras", format.Keras, func(text string) string {
		var packed strings.Builder
		archive := zip.NewWriter(&packed)
		for _, name := range []string{"config.json", "model.weights.h5"} {
			member, err := archive.Create(name)
			Expect(err).NotTo(HaveOccurred())
			Expect(member.Write([]byte(text))).To(Equal(len(text)))
		}
		Expect(archive.Close()).To(Succeed())
		return packed.String()
	}),
)
