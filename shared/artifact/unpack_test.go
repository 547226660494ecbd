package artifact_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/quintet-ml/quintet/shared/artifact"
)

var _ = Describe("Unpacking", func() {
	var f *fixture
	BeforeEach(func() { f = newFixture() })
	serveORMB := func(layer []byte) {
		f.serve("application/vnd.caicloud.model.config.v1alpha1+json", `{"format":"ONNX"}`, "application/tar+gzip", layer)
	}

	DescribeTable("refuses", func(ctx context.Context, message string, entries ...string) {
		serveORMB(gzipped(archive(entries...)))
		Expect(f.pull(ctx)).Error().To(And(MatchError(artifact.ErrInvalid), MatchError(ContainSubstring(message))))
	},
		Entry("a path that climbs out", "leaves the model's folder", "model/../../../x=1"),
		Entry("an absolute path", "leaves the model's folder", "/model/x=1"),
		Entry("a path beside the model", "outside model/", "other/x=1"),
		Entry("a link that climbs out", `link from "x"`, "model/x->../.."),
		Entry("an absolute link", `link from "x"`, "model/x->/"),
		Entry("a write through a link", `link from "up"`, "model/up->../..", "model/up/x=1"),
		Entry("a link that another leads out", `link from "out"`, "model/a/b->..", "model/out->a/b/.."),
		Entry("a hard link to the outside", `link from "x"`, "model/x=>../y"),
		Entry("a pipe", "not a file, a folder or a link", "model/x|"),
		Entry("an empty layer", "holds no files"),
	)

	It("keeps links that stay inside", func(ctx context.Context) {
		serveORMB(gzipped(archive("./model/a/x=1", "model/soft->a/x", "model/hard=>model/a/x")))
		Expect(f.pull(ctx)).To(Equal(tree{"a/x": "1", "soft": "1", "hard": "1"}))
	})

	It("names a layer that is no archive", func(ctx context.Context) {
		serveORMB([]byte("this is not gzip"))
		Expect(f.pull(ctx)).Error().To(And(MatchError(artifact.ErrInvalid), MatchError(ContainSubstring("can't be unpacked"))))
	})

	It("stops at the size limit, however well the layer compresses", func(ctx context.Context) {
		f.client.MaxBytes = 1000
		serveORMB(gzipped(archive("model/a="+strings.Repeat("0", 600), "model/b="+strings.Repeat("0", 400))))
		Expect(f.pull(ctx)).To(HaveLen(2))
		serveORMB(gzipped(archive("model/a="+strings.Repeat("0", 600), "model/b="+strings.Repeat("0", 401))))
		Expect(f.pull(ctx)).Error().To(MatchError(artifact.ErrTooLarge))
	})

	DescribeTable("takes from an image", func(ctx context.Context, want tree, layers ...[]string) {
		var blobs [][]byte
		for _, entries := range layers {
			blobs = append(blobs, archive(entries...))
		}
		f.serve(ocispec.MediaTypeImageConfig, "{}", ocispec.MediaTypeImageLayer, blobs...)
		Expect(f.pull(ctx)).To(Equal(want))
	},
		Entry("/models as its last layer leaves it", tree{"a": "new", "d/y": "2"},
			[]string{"bin/sh->/bin/busybox", "models/a=old", "models/b=gone", "models/d/x=1"},
			[]string{"models/a=new", "models/.wh.b=", "models/d/y=2", "models/d/.wh..wh..opq="}),
		Entry("/model", tree{"a": "1"}, []string{"etc/x=0", "model/a=1"}),
		Entry("everything, if it has neither", tree{"a": "1"}, []string{"a=1"}),
	)

	It("reads another tool's ModelPack with zstd layers", func(ctx context.Context) {
		layer := must(zstd.NewWriter(nil)).EncodeAll(archive("w.safetensors=1"), nil)
		f.serve("application/vnd.cncf.model.config.v1+json", `{"descriptor":{"authors":["a","b"]},"config":{"format":"safetensors"}}`,
			"application/vnd.cncf.model.weight.v1.tar+zstd", layer)
		Expect(f.pull(ctx)).To(Equal(tree{"w.safetensors": "1"}))
		Expect(must(f.client.Resolve(ctx, f.ref)).Metadata).To(Equal(artifact.Metadata{Author: "a, b", Format: "safetensors"}))
	})

	It("says what an artifact is if it is no model", func(ctx context.Context) {
		f.serve("application/vnd.cncf.helm.config.v1+json", "{}", "application/tar", archive("a=1"))
		Expect(f.pull(ctx)).Error().To(MatchError(ContainSubstring("helm")))
	})

	It("leaves a folder with files in it alone", func(ctx context.Context) {
		dir := write(tree{"mine": "1"})
		Expect(f.client.Pull(ctx, f.push(ctx, tree{"mine": "2"}, artifact.PackOptions{}), dir)).To(MatchError(ContainSubstring("not empty")))
		Expect(read(dir)).To(Equal(tree{"mine": "1"}))
	})
})

var _ = DescribeTable("Packing refuses a link", func(ctx context.Context, target, message string) {
	dir := write(tree{"model/a": "1", "secret": "2"})
	Expect(os.Symlink(target, filepath.Join(dir, "model", "link"))).To(Succeed())
	Expect(artifact.Pack(ctx, filepath.Join(dir, "model"), artifact.PackOptions{})).Error().To(MatchError(ContainSubstring(message)))
},
	Entry("out of the folder", "../secret", "not inside the model's folder"),
	Entry("to its own folder", ".", "a folder that contains it"),
)
