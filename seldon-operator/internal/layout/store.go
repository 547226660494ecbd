// Package layout puts fetched artifacts where each type of server looks for them, and keeps them across restarts.
package layout

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
)

// The folders of the volume that the agent, rclone and the server share.
const (
	modelsFolder   = "models"
	stagingFolder  = "quintet/staging"
	receiptsFolder = "quintet/receipts"
)

// Store is that volume. All access goes through a root, so no link that a fetch leaves behind leads out of it.
type Store struct{ root *os.Root }

// Receipt says what a model's folder holds.
type Receipt struct {
	// Key is the caller's name for the contents.
	Key    string `json:"key"`
	Digest string `json:"digest,omitempty"`
	Copies int32  `json:"copies,omitempty"`
	// Files has each file's SHA-256.
	Files map[string]string `json:"files"`
}

// Open prepares the volume, and drops what an interrupted fetch left.
func Open(folder string) (*Store, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	return &Store{root}, errors.Join(root.RemoveAll(stagingFolder),
		root.MkdirAll(modelsFolder, 0o755), root.MkdirAll(stagingFolder, 0o775), root.MkdirAll(receiptsFolder, 0o755))
}

// Names lists the models that have a folder.
func (s *Store) Names() (names []string, err error) {
	entries, err := fs.ReadDir(s.root.FS(), modelsFolder)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

// Verified returns a model's receipt if it has this key, and every file is still as it was installed.
func (s *Store) Verified(name, key string) (receipt Receipt, ok bool) {
	content, err := s.root.ReadFile(receiptPath(name))
	if err != nil || json.Unmarshal(content, &receipt) != nil || receipt.Key != key {
		return Receipt{}, false
	}
	files, err := s.checksums(path.Join(modelsFolder, name))
	return receipt, err == nil && maps.Equal(files, receipt.Files)
}

// Install has fetch fill an empty folder, arranges the files, and only then moves them into the server's view.
func (s *Store) Install(model Model, key string, fetch func(folder string) (digest string, err error)) (receipt Receipt, err error) {
	staging := path.Join(stagingFolder, rand.Text())
	defer func() { err = errors.Join(err, s.root.RemoveAll(staging)) }()
	fetched, arranged := path.Join(staging, fetchedFolder), path.Join(staging, arrangedFolder)
	// rclone may run as another user of the same group.
	if err := errors.Join(s.root.MkdirAll(fetched, 0o775), s.root.Chmod(fetched, 0o775), s.root.Mkdir(arranged, 0o755)); err != nil {
		return receipt, err
	}
	receipt.Key = key
	if receipt.Digest, err = fetch(filepath.Join(s.root.Name(), fetched)); err != nil {
		return receipt, err
	}
	work, err := s.root.OpenRoot(staging)
	if err != nil {
		return receipt, err
	}
	defer work.Close()
	if err := makeReadable(work); err != nil {
		return receipt, err
	}
	if receipt.Copies, err = model.arrange(work); err != nil {
		return receipt, err
	}
	if receipt.Files, err = s.checksums(arranged); err != nil {
		return receipt, err
	}
	content, err := json.Marshal(receipt)
	if err := errors.Join(err, s.Remove(model.Name)); err != nil {
		return receipt, err
	}
	return receipt, errors.Join(s.root.Rename(arranged, path.Join(modelsFolder, model.Name)), s.root.WriteFile(receiptPath(model.Name), content, 0o644))
}

// Remove deletes a model's folder. It first moves it away, because MLServer reads every folder on each load.
func (s *Store) Remove(name string) error {
	trash := path.Join(stagingFolder, rand.Text())
	if err := s.root.Rename(path.Join(modelsFolder, name), trash); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(s.root.RemoveAll(receiptPath(name)), s.root.RemoveAll(trash))
}

func receiptPath(name string) string { return path.Join(receiptsFolder, name) }

// makeReadable opens the files to the server's user, and refuses anything but files and folders.
func makeReadable(work *os.Root) error {
	return fs.WalkDir(work.FS(), fetchedFolder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if !entry.IsDir() && !entry.Type().IsRegular() {
			return fmt.Errorf("%s in the artifact is neither a file nor a folder", name[len(fetchedFolder)+1:])
		}
		info, err := entry.Info()
		wanted := fs.FileMode(0o444)
		if entry.IsDir() {
			wanted = 0o555
		}
		if err != nil || info.Mode()&wanted == wanted {
			return err
		}
		return work.Chmod(name, info.Mode().Perm()|wanted)
	})
}

func (s *Store) checksums(folder string) (map[string]string, error) {
	sums := map[string]string{}
	return sums, fs.WalkDir(s.root.FS(), folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := s.root.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		sum := sha256.New()
		_, err = io.Copy(sum, file)
		sums[name[len(folder):]] = hex.EncodeToString(sum.Sum(nil))
		return err
	})
}
