//go:build unix

package server

import (
	"cmp"
	"errors"
	"io"
	"mime"
	"net/http"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/checkpoint"
	"github.com/tabhutch/tabhutch/internal/files"
	"github.com/tabhutch/tabhutch/internal/project"
	"github.com/tabhutch/tabhutch/internal/session"
)

// withOwner finds the session that a route names, by id or by secret, for a handler.
func (s *Server) withOwner(serve func(http.ResponseWriter, *http.Request, *session.Session) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		found, err := s.filesOwner(r)
		if err != nil {
			return err
		}
		if err = serve(w, r, found); err != nil && found.Ending() != nil {
			return found.Ending()
		}
		return err
	}
}

// withinRoom lets store read no more of the body than the project has room for.
func withinRoom(w http.ResponseWriter, r *http.Request, account *project.Account, store func() error) error {
	room, refusal := account.Room()
	if r.ContentLength > room {
		return refusal
	}
	r.Body = http.MaxBytesReader(w, r.Body, room)
	if err := store(); !errors.As(err, new(*http.MaxBytesError)) {
		return err
	}
	return refusal
}

func (s *Server) filesOwner(r *http.Request) (*session.Session, error) {
	if r.PathValue("secret") != "" {
		return s.bySecret(r)
	}
	return s.sessionOf(r)
}

func (s *Server) listFiles(w http.ResponseWriter, r *http.Request, owner *session.Session) error {
	return owner.ReadFiles(r.Context(), func(folder *files.Folder, saved checkpoint.Checkpoint) (err error) {
		var listed api.Files
		if folder != nil {
			listed.Files, err = folder.List()
		} else {
			listed.Files, err = checkpoint.ListFiles(s.options.Vault, saved)
		}
		return answer(w, http.StatusOK, listed, err)
	})
}

// asAttachment is the only way that a file is served: a page chose the content, and it must never run in the API's origin.
func asAttachment(header http.Header, name string) {
	header.Set("Content-Type", "application/octet-stream")
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(name)}))
	header.Set("Content-Security-Policy", "sandbox; default-src 'none'")
}

func (s *Server) getFile(w http.ResponseWriter, r *http.Request, owner *session.Session) error {
	name := r.PathValue("path")
	if name == "" {
		return s.listFiles(w, r, owner)
	}
	return owner.ReadFiles(r.Context(), func(folder *files.Folder, saved checkpoint.Checkpoint) error {
		if folder == nil {
			return s.getSavedFile(w, name, saved)
		}
		file, err := folder.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		asAttachment(w.Header(), name)
		http.ServeContent(w, r, "", info.ModTime(), file)
		return nil
	})
}

func (s *Server) getSavedFile(w http.ResponseWriter, name string, saved checkpoint.Checkpoint) error {
	listed, err := checkpoint.ListFiles(s.options.Vault, saved)
	at := slices.IndexFunc(listed, func(file api.File) bool { return file.Path == name })
	if err != nil || at < 0 {
		return cmp.Or[error](err, api.Errorf(api.NotFound, "the session has no file %q", name))
	}
	return s.download(w, func(to io.Writer) error { return checkpoint.CopyFile(to, s.options.Vault, saved, name) }, func(header http.Header) {
		asAttachment(header, name)
		header.Set("Content-Length", strconv.FormatInt(listed[at].Bytes, 10))
		header.Set("Last-Modified", listed[at].Modified.Format(http.TimeFormat))
	})
}

func (*Server) putFile(w http.ResponseWriter, r *http.Request, owner *session.Session) error {
	return storeFile(w, r, owner, r.PathValue("path"))
}

func storeFile(w http.ResponseWriter, r *http.Request, owner *session.Session, name string) error {
	modified, _ := http.ParseTime(r.Header.Get("Last-Modified")) // without one, it is now
	var stored api.File
	err := withinRoom(w, r, owner.Account(), func() error {
		return owner.ChangeFiles(r.Context(), func(folder *files.Folder) (err error) {
			stored, err = folder.Put(name, patientBody{r.Body, http.NewResponseController(w)}, r.ContentLength, modified)
			return err
		})
	})
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return api.Errorf(api.BadRequest, "the body ended early, so nothing was stored")
	}
	return answer(w, http.StatusCreated, stored, err)
}

// patientBody waits for a slow upload however long it takes, but not for one that has stopped.
type patientBody struct {
	io.ReadCloser
	control *http.ResponseController
}

func (b patientBody) Read(p []byte) (int, error) {
	_ = b.control.SetReadDeadline(time.Now().Add(2 * time.Minute)) // the read reports a dead socket
	return b.ReadCloser.Read(p)
}

func (*Server) deleteFile(w http.ResponseWriter, r *http.Request, owner *session.Session) error {
	return noContent(w, owner.ChangeFiles(r.Context(), func(folder *files.Folder) error { return folder.Remove(r.PathValue("path")) }))
}
