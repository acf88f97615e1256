//go:build unix

package server

import (
	"cmp"
	"errors"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/checkpoint"
	"github.com/tabhutch/tabhutch/internal/portable"
	"github.com/tabhutch/tabhutch/internal/profile"
)

func (s *Server) profileName(r *http.Request) (string, error) {
	var request api.CreateBrowser
	err := s.schemas.decode(cdp.Marshal(map[string]string{"profile": r.PathValue("name")}), &request)
	return request.Profile, err
}

func (s *Server) listProfiles(w http.ResponseWriter, r *http.Request) error {
	limit, err := parseLimit(r)
	if err != nil {
		return err
	}
	page, err := s.options.Profiles.List(r.Context(), callerOf(r).Only(), r.URL.Query().Get("cursor"), limit)
	return answer(w, http.StatusOK, page, err)
}

func (s *Server) importProfile(w http.ResponseWriter, r *http.Request) error {
	name, err := s.profileName(r)
	if err != nil {
		return err
	}
	account := callerOf(r).Account
	return withinRoom(w, r, account, func() error {
		imported, created, err := s.options.Profiles.Import(r.Context(), account, name, patientBody{r.Body, http.NewResponseController(w)})
		return answer(w, map[bool]int{true: http.StatusCreated, false: http.StatusOK}[created], imported, err)
	})
}

func (s *Server) exportProfile(w http.ResponseWriter, r *http.Request) error {
	name, err := s.profileName(r)
	if err != nil {
		return err
	}
	query := r.URL.Query()
	version, err := strconv.ParseInt(cmp.Or(query.Get("version"), "0"), 10, 64)
	if err != nil {
		return api.Errorf(api.BadRequest, "version must be a number from the list of profiles")
	}
	saved, err := s.options.Profiles.Read(r.Context(), callerOf(r).Account, name, version)
	if err != nil {
		return err
	}
	return s.export(w, name, saved, cmp.Or(query.Get("format"), api.FormatArchive))
}

func (s *Server) export(w http.ResponseWriter, name string, saved checkpoint.Checkpoint, format string) error {
	export, err := checkpoint.NewExport(s.options.Vault, saved, format)
	if err != nil {
		return err
	}
	kind, ending := "application/json", ".json"
	switch format {
	case api.FormatArchive:
		kind, ending = "application/zstd", ".tar.zst"
	case portable.FormatCookiesTxt:
		kind, ending = "text/plain; charset=utf-8", ".txt"
	}
	return s.download(w, export.Write, func(header http.Header) {
		header.Set("Content-Type", kind)
		header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name + ending}))
		for _, note := range export.Notes[:min(len(export.Notes), 20)] {
			header.Add(api.NoteHeader, strings.Trim(strconv.QuoteToASCII(note), `"`))
		}
	})
}

func (s *Server) deleteProfile(w http.ResponseWriter, r *http.Request) error {
	name, err := s.profileName(r)
	if err != nil {
		return err
	}
	return noContent(w, s.options.Profiles.Delete(r.Context(), callerOf(r).Account, name))
}

// dropOffProfile and pickUpProfile are browserserve's routes.
func (s *Server) dropOffProfile(w http.ResponseWriter, r *http.Request) error {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" || r.ContentLength > checkpoint.MaxText {
		return api.Errorf(api.InvalidProfileBody, "the body must be application/json, of at most %d MiB", checkpoint.MaxText>>20)
	}
	account := callerOf(r).Account
	return withinRoom(w, r, account, func() error {
		token, err := s.options.Channel.DropOff(r.Context(), account, patientBody{r.Body, http.NewResponseController(w)})
		if refusal := new(api.Error); errors.As(err, &refusal) && (refusal.Code == api.BadRequest || refusal.Code == api.QuotaExceeded) {
			refusal.Code = api.InvalidProfileBody
		}
		return answer(w, http.StatusOK, api.ProfileToken{Token: token, ExpiresInSec: int(profile.TokenLife.Seconds())}, err)
	})
}

func (s *Server) pickUpProfile(w http.ResponseWriter, r *http.Request) error {
	if r.Method == http.MethodHead {
		return api.Errorf(api.MethodNotAllowed, "this route takes GET")
	}
	if err := s.options.Fleet.Home(r.Context(), r.PathValue("token")); err != nil {
		return err
	}
	left, err := s.options.Channel.PickUp(callerOf(r).Account, r.PathValue("token"))
	if err != nil {
		return err
	}
	return s.export(w, "profile", left, portable.FormatBrowserserve)
}
