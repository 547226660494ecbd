package artifact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
)

// mismatchAttempts bounds whole downloads of a blob that keeps arriving with the wrong digest.
const mismatchAttempts = 3

// Pull puts the model's own files directly into dir, which must be empty or absent. They appear only
// once every layer is verified. Of an image it takes /models, or else /model, or else everything.
func (c *Client) Pull(ctx context.Context, model *Artifact, dir string) error {
	limit := cmp.Or(c.MaxBytes, DefaultMaxBytes)
	// Archive headers make a layer a little larger than its files.
	if model.Size-model.Size/100-(1<<20) > limit {
		return errorf(ErrTooLarge, "%s has %d bytes; the limit is %d", model.Reference, model.Size, limit)
	}
	repo, err := c.open(model.Reference)
	if err != nil {
		return err
	}
	folder := map[Packaging]string{ORMB: ormbFolder, Image: imageFolder}[model.Packaging]
	for attempt := 1; ; attempt++ {
		target := &unpacker{ref: model.Reference, packaging: model.Packaging, folder: folder, limit: limit}
		err = staged(dir, func(root *os.Root) error {
			target.root = root
			return repo.unpackLayers(ctx, model, target, &meter{report: c.Progress, total: model.Size})
		})
		switch {
		case errors.Is(err, errNoFiles) && folder == imageFolder:
			folder = ""
			if target.sawORMBFolder {
				folder = ormbFolder
			}
		case errors.Is(err, errNoFiles):
			return errorf(ErrInvalid, "%s holds no files", model.Reference)
		case !errors.As(err, new(mismatchError)) || attempt >= mismatchAttempts:
			return err
		}
	}
}

// staged lets fill write to a hidden folder inside dir, which may be a mount point, and then moves the result up.
func staged(dir string, fill func(*os.Root) error) (err error) {
	if entries, readErr := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty", dir)
	} else if readErr != nil {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		defer func() {
			if err != nil {
				_ = os.Remove(dir)
			}
		}()
	}
	staging, err := os.MkdirTemp(dir, ".partial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	root, err := os.OpenRoot(staging)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := fill(root); err != nil {
		return err
	}
	entries, err := os.ReadDir(staging)
	for _, entry := range entries {
		err = errors.Join(err, os.Rename(filepath.Join(staging, entry.Name()), filepath.Join(dir, entry.Name())))
	}
	return err
}

type mismatchError struct{ error }

func (e mismatchError) Unwrap() error { return e.error }

func (r *repository) unpackLayers(ctx context.Context, model *Artifact, target *unpacker, progress *meter) error {
	for _, layer := range model.layers {
		stream := &download{ctx: ctx, repo: r, layer: layer, verifier: layer.Digest.Verifier(), progress: progress}
		err := target.unpack(layer, stream)
		// Bad bytes on the way look like a bad archive, so the digest has the first word.
		if err == nil || errors.As(err, new(archiveError)) {
			_, _ = io.Copy(io.Discard, stream)
			if stream.err == nil && !stream.verifier.Verified() {
				err = mismatchError{r.mismatch(layer)}
			}
		}
		stream.close()
		if err = cmp.Or(stream.err, err); err != nil {
			return err
		}
	}
	return target.finish()
}

// download reads a layer, and picks up where it was when the connection breaks.
type download struct {
	ctx      context.Context
	repo     *repository
	layer    ocispec.Descriptor
	verifier digest.Verifier
	progress *meter

	body   io.ReadCloser
	offset int64
	err    error
}

func (d *download) Read(buffer []byte) (n int, err error) {
	if d.err != nil || d.offset == d.layer.Size || len(buffer) == 0 {
		return 0, cmp.Or(d.err, io.EOF)
	}
	buffer = buffer[:min(int64(len(buffer)), d.layer.Size-d.offset)]
	d.err = d.repo.retry(d.ctx, func() (err error) {
		if d.body == nil {
			err = d.reopen()
		}
		if err == nil {
			n, err = io.ReadAtLeast(d.body, buffer, 1)
		}
		if err != nil {
			d.close()
		}
		return err
	})
	if errors.Is(d.err, ErrNotFound) {
		d.err = errorf(ErrInvalid, "the registry has lost the layer %s of %s", d.layer.Digest, d.repo.ref)
	}
	d.offset += int64(n)
	_, _ = d.verifier.Write(buffer[:n])
	_, _ = d.progress.Write(buffer[:n])
	return n, d.err
}

func (d *download) reopen() (err error) {
	if d.body, err = d.repo.remote.Blobs().Fetch(d.ctx, d.layer); err != nil || d.offset == 0 {
		return err
	}
	if ranged, canSeek := d.body.(io.Seeker); canSeek {
		if _, err := ranged.Seek(d.offset, io.SeekStart); err == nil {
			return nil
		}
	}
	_, err = io.CopyN(io.Discard, d.body, d.offset)
	return err
}

func (d *download) close() {
	if d.body != nil {
		d.body.Close()
		d.body = nil
	}
}
