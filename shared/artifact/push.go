package artifact

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
)

// Push uploads the blobs that the repository lacks, and only then sets the reference's tag.
func (c *Client) Push(ctx context.Context, ref Reference, packed *Packed) (*Artifact, error) {
	if ref.Digest != "" && ref.Digest != packed.Digest {
		return nil, fmt.Errorf("can't push to %s: the model's digest is %s; name a tag", ref, packed.Digest)
	}
	repo, err := c.open(ref)
	if err != nil {
		return nil, err
	}
	model := &Artifact{
		Reference: ref, Digest: packed.Digest, Packaging: packed.options.Packaging, Metadata: packed.options.Metadata,
		Annotations: packed.options.Annotations, Size: packed.Size, top: packed.manifest,
	}
	progress := &meter{report: c.Progress, total: packed.Size}
	reader := &fileReader{dir: packed.dir, progress: &meter{}, buffer: make([]byte, copyBuffer)}
	for _, layer := range packed.layers {
		if err := repo.pushLayer(ctx, layer, reader, progress); err != nil {
			return nil, err
		}
		model.layers = append(model.layers, layer.Descriptor)
	}
	if err := repo.pushConfig(ctx, packed.config); err != nil {
		return nil, err
	}
	version := ref.Tag
	if version == "" {
		version = ref.Digest
	}
	if err := repo.retry(ctx, func() error { return repo.putManifest(ctx, packed.manifest, version) }); err != nil {
		return nil, err
	}
	return model, nil
}

func (r *repository) pushLayer(ctx context.Context, layer blob, files *fileReader, progress *meter) error {
	before := progress.done
	return r.retry(ctx, func() error {
		exists, err := r.remote.Blobs().Exists(ctx, layer.Descriptor)
		if exists {
			progress.set(before + layer.Size)
		}
		if exists || err != nil {
			return err
		}
		progress.set(before)
		body, feed := io.Pipe()
		fed := make(chan error, 1)
		go func() {
			verifier := layer.Digest.Verifier()
			err := layer.write(ctx, files, io.MultiWriter(feed, verifier, progress))
			if err == nil && !verifier.Verified() {
				err = errorf(ErrInvalid, "the files in %s changed after they were packed", files.dir)
			}
			feed.CloseWithError(err)
			fed <- err
		}()
		err = r.remote.Blobs().Push(ctx, layer.Descriptor, body)
		body.Close()
		if feedErr := <-fed; feedErr != nil && !errors.Is(feedErr, io.ErrClosedPipe) {
			return feedErr
		}
		return err
	})
}

func (r *repository) pushConfig(ctx context.Context, config blob) error {
	return r.retry(ctx, func() error {
		if exists, err := r.remote.Blobs().Exists(ctx, config.Descriptor); exists || err != nil {
			return err
		}
		return r.remote.Blobs().Push(ctx, config.Descriptor, bytes.NewReader(config.content))
	})
}

func (r *repository) putManifest(ctx context.Context, manifest blob, version string) error {
	return r.remote.PushReference(ctx, manifest.Descriptor, bytes.NewReader(manifest.content), version)
}

// Amend stores other metadata, and further annotations, with a model's existing layers, and moves the tag that the model was
// resolved by. If that tag has moved since, it stays, and the error is ErrTagMoved; registries have no
// compare-and-swap, so a move within the last request can't be seen. A model that was resolved by digest
// gets a new digest and no tag. If nothing changes, nothing is written.
func (c *Client) Amend(ctx context.Context, model *Artifact, metadata Metadata, annotations map[string]string) (*Artifact, error) {
	annotations = merged(model.Annotations, annotations)
	before, _ := json.Marshal(model.Metadata)
	if after, err := json.Marshal(metadata); err != nil || bytes.Equal(before, after) && maps.Equal(annotations, model.Annotations) {
		return model, err
	}
	repo, err := c.open(model.Reference)
	if err != nil {
		return nil, err
	}
	amended := *model
	amended.Metadata, amended.Annotations = metadata, annotations
	if amended.top, err = repo.rewrite(ctx, &amended); err != nil {
		return nil, err
	}
	amended.Digest = amended.top.Digest.String()
	if model.Reference.Digest != "" {
		amended.Reference.Tag, amended.Reference.Digest = "", amended.Digest
	}
	err = repo.retry(ctx, func() error {
		if model.Reference.Digest == "" {
			now, err := repo.remote.Resolve(ctx, model.Reference.Tag)
			if err != nil {
				return err
			}
			if current := now.Digest.String(); current != model.Digest && current != amended.Digest {
				return errorf(ErrTagMoved, "%s moved from %s to %s meanwhile, and was left as it is", model.Reference, model.Digest, current)
			}
		}
		return repo.putManifest(ctx, amended.top, amended.Reference.version())
	})
	if err != nil {
		return nil, err
	}
	return &amended, nil
}

// rewrite changes single keys of the manifest, so that those we don't know survive.
func (r *repository) rewrite(ctx context.Context, model *Artifact) (blob, error) {
	var manifest map[string]json.RawMessage
	if err := json.Unmarshal(model.top.content, &manifest); err != nil {
		return blob{}, err
	}
	annotations, err := storedAnnotations(model.Packaging, model.Metadata, model.Annotations)
	if err != nil {
		return blob{}, err
	}
	if len(annotations) > 0 {
		manifest["annotations"], _ = json.Marshal(annotations)
	}
	if model.Packaging != ORMB {
		return newBlob(model.top.MediaType, manifest)
	}
	if manifest["config"] == nil {
		return blob{}, errorf(ErrInvalid, "%s is an index of ormb artifacts; name one of them by its digest", r.ref)
	}
	config, err := newBlob(mediaORMBConfig, model.Metadata)
	if err == nil {
		err = r.pushConfig(ctx, config)
	}
	if err != nil {
		return blob{}, err
	}
	manifest["config"], _ = json.Marshal(config.Descriptor)
	return newBlob(model.top.MediaType, manifest)
}
