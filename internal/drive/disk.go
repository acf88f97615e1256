package drive

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/files"
)

// keep writes a result's evidence, and leaves its paths in its place.
func (s *Session) keep(ctx context.Context, result *api.Result) error {
	if s.policy.EvidenceDir == "" {
		return nil
	}
	for i := range result.Evidence {
		piece := &result.Evidence[i]
		written, err := s.write(ctx, *piece)
		if err != nil {
			return fmt.Errorf("its %s could not be written: %w", piece.Kind, err)
		}
		// What the step itself made comes first.
		if piece.Path, piece.Content = written, nil; i == 0 && result.Data["file"] == piece.Name {
			result.Data["path"] = written
		}
	}
	return nil
}

// write never follows a link out of the folder, whatever name a server or a page has chosen.
func (s *Session) write(ctx context.Context, piece api.Evidence) (string, error) {
	dir, mode, content := s.policy.EvidenceDir, os.FileMode(0o666), io.Reader(bytes.NewReader(piece.Content))
	switch piece.Kind {
	case "storage_state":
		dir, mode = s.stateDir(), 0o600
	case "download", "video":
		file, err := s.server.OpenFile(ctx, s.ID, piece.Path)
		if err != nil {
			return "", err
		}
		defer file.Close()
		if content = file; piece.Kind == "download" {
			dir = filepath.Join(dir, "downloads")
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	aside, name := "."+rand.Text(), files.SafeName(piece.Name)
	file, err := root.OpenFile(aside, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return "", err
	}
	defer root.Remove(aside) //nolint:errcheck // it is gone once the file is in place
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err == nil && piece.Kind == "download" {
		name, err = files.Unique(name, func(name string) error { return files.RenameNew(root, aside, name) })
	} else if err == nil {
		err = root.Rename(aside, name)
	}
	return filepath.Join(dir, name), err
}

func (s *Session) stateDir() string { return cmp.Or(s.policy.StateDir, s.policy.EvidenceDir) }

func (s *Session) readState(name string) (state any, err error) {
	file := filepath.Join(s.stateDir(), name+".json")
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, api.Failf(api.InvalidArgument, "there is no %s; save_storage_state makes it", file)
	} else if err == nil {
		err = json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &state)
	}
	if err != nil || state == nil {
		return nil, api.Failf(api.InvalidArgument, "%s is not a storageState: %v", file, err)
	}
	return state, nil
}

// upload copies files into the session's folder, and returns their paths there.
func (s *Session) upload(ctx context.Context, paths []string) ([]string, error) {
	inSession := make([]string, len(paths))
	for i, local := range paths {
		file, err := s.openUpload(local)
		if err != nil {
			return nil, err
		}
		inSession[i] = path.Join("uploads", rand.Text()[:10], filepath.Base(local))
		_, err = s.server.PutFile(ctx, s.ID, inSession[i], file)
		if _ = file.Close(); err != nil {
			return nil, api.Failf(api.Backend, "upload %s: %v", local, err)
		}
	}
	return inSession, nil
}

func (s *Session) openUpload(local string) (*os.File, error) {
	resolve := func(name string) (string, error) {
		absolute, err := filepath.Abs(name)
		if err != nil {
			return "", err
		}
		return filepath.EvalSymlinks(absolute)
	}
	// Whether a file outside exists is not the step's to learn.
	parent, err := resolve(filepath.Dir(local))
	for _, dir := range s.policy.UploadDirs {
		dir, unresolved := resolve(dir)
		inner, unrelated := filepath.Rel(dir, filepath.Join(parent, filepath.Base(local)))
		if errors.Join(err, unresolved, unrelated) != nil || !filepath.IsLocal(inner) {
			continue
		}
		if info, err := os.Stat(filepath.Join(dir, inner)); err != nil || !info.Mode().IsRegular() {
			return nil, api.Failf(api.InvalidArgument, "there is no file %s", local)
		}
		if file, err := os.OpenInRoot(dir, inner); err == nil {
			return file, nil
		}
	}
	return nil, api.Failf(api.PermissionDenied, "%s is not a readable file in a folder given by --allow-upload-dir", local)
}
