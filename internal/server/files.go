//go:build unix

package server

import (
	"errors"
	"io"
	"mime"
	"net/http"
	"path"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/files"
	"github.com/tabhutch/tabhutch/internal/project"
	"github.com/tabhutch/tabhutch/internal/session"
)

// inFolder finds the session that a route names, by id or by secret, for a handler of its files.
func (s *Server) inFolder(serve func(http.ResponseWriter, *http.Request, *files.Folder) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		found, err := s.filesOwner(r)
		if err != nil {
			return err
		}
		folder, err := found.Files(r.Context())
		if err == nil {
			err = withinRoom(w, r, found.Account(), func() error { return serve(w, r, folder) })
		}
		if r.Method == put || r.Method == del {
			found.Recount()
		}
		if err != nil && found.Ending() != nil {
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

func listFiles(w http.ResponseWriter, _ *http.Request, folder *files.Folder) error {
	listed, err := folder.List()
	return answer(w, http.StatusOK, api.Files{Files: listed}, err)
}

// getFile serves only attachments: a page chose the content, and it must never run in the API's origin.
func getFile(w http.ResponseWriter, r *http.Request, folder *files.Folder) error {
	name := r.PathValue("path")
	if name == "" {
		return listFiles(w, r, folder)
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
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(name)}))
	w.Header().Set("Content-Security-Policy", "sandbox; default-src 'none'")
	http.ServeContent(w, r, "", info.ModTime(), file)
	return nil
}

func putFile(w http.ResponseWriter, r *http.Request, folder *files.Folder) error {
	modified, _ := http.ParseTime(r.Header.Get("Last-Modified")) // without one, it is now
	stored, err := folder.Put(r.PathValue("path"), patientBody{r.Body, http.NewResponseController(w)}, r.ContentLength, modified)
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

func deleteFile(w http.ResponseWriter, r *http.Request, folder *files.Folder) error {
	return noContent(w, folder.Remove(r.PathValue("path")))
}
