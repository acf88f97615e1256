//go:build unix

package checkpoint

import (
	"archive/tar"
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/must"
	"github.com/tabhutch/tabhutch/internal/vault"
)

const (
	bound        = 1 << 20
	goodManifest = `{"format":1,"cookies":[{"name":"a","value":"b","domain":"a.test","path":"/"}],"localStorage":[]}`
)

// tarOf fills each file with zeros.
func tarOf(manifest string, headers ...tar.Header) []byte {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	must.Do(archive.WriteHeader(&tar.Header{Name: manifestName, Size: int64(len(manifest))}))
	must.Get(archive.Write([]byte(manifest)))
	for _, header := range headers {
		must.Do(archive.WriteHeader(&header))
		must.Get(archive.Write(make([]byte, header.Size)))
	}
	must.Do(archive.Close())
	return packed.Bytes()
}

func compress(content []byte) []byte {
	var packed bytes.Buffer
	to := must.Get(vault.Compress(&packed))
	must.Get(to.Write(content))
	must.Do(to.Close())
	return packed.Bytes()
}

func archiveOf(headers ...tar.Header) []byte { return compress(tarOf(goodManifest, headers...)) }

func file(name string) tar.Header { return tar.Header{Name: name, Size: 3} }

func TestImportRefusesABadArchiveAndKeepsNothing(t *testing.T) {
	good := archiveOf(file(database))
	for name, c := range map[string]struct {
		body    []byte
		code    api.Code
		mention string
	}{
		"a path that climbs":   {archiveOf(file("Default/IndexedDB/../../../x")), api.BadRequest, "plain path"},
		"an absolute path":     {archiveOf(file("/" + database)), api.BadRequest, "plain path"},
		"another folder":       {archiveOf(file("Default/Preferences")), api.BadRequest, "plain path"},
		"a long name":          {archiveOf(file(database + strings.Repeat("x", 255))), api.BadRequest, "plain path"},
		"a symbolic link":      {archiveOf(tar.Header{Name: database, Typeflag: tar.TypeSymlink, Linkname: "/"}), api.BadRequest, "regular"},
		"a hard link":          {archiveOf(tar.Header{Name: database, Typeflag: tar.TypeLink, Linkname: "x"}), api.BadRequest, "regular"},
		"a duplicate":          {archiveOf(file(database), file("./"+database)), api.BadRequest, "twice"},
		"a file as a folder":   {archiveOf(file(database), file(database+"/x")), api.BadRequest, "twice"},
		"a folder as a file":   {archiveOf(file(database+"/x"), file(database)), api.BadRequest, "twice"},
		"a bomb":               {archiveOf(tar.Header{Name: database, Size: bound}, file(database+"2")), api.QuotaExceeded, "unpacks"},
		"a bomb after the end": {compress(slices.Concat(tarOf(goodManifest), make([]byte, 2<<20))), api.BadRequest, "after its end"},
		"no checksum":          {good[:len(good)-4], api.BadRequest, "damaged"},
		"a wrong checksum":     {slices.Concat(good[:len(good)-1], []byte{^good[len(good)-1]}), api.BadRequest, "damaged"},
		"a newer format":       {compress(tarOf(`{"format":2}`)), api.BadRequest, "newer"},
	} {
		v, blobs := newVault(t)
		_, err := Import(t.Context(), v, bytes.NewReader(c.body), bound)
		if refusal := new(api.Error); !errors.As(err, &refusal) || refusal.Code != c.code || !strings.Contains(refusal.Detail, c.mention) || blobs() > 0 {
			t.Errorf("%s: %v, leaving %d blobs", name, err, blobs())
		}
	}
}

func TestAnExportedArchiveImportsAsItWas(t *testing.T) {
	v, _ := newVault(t)
	var exported bytes.Buffer
	must.Do(must.Get(NewExport(v, must.Get(Import(t.Context(), v, bytes.NewReader(archiveOf(file(database))), bound)), api.FormatArchive)).Write(&exported))
	s, to := &Saver{Vault: v, Last: must.Get(Import(t.Context(), v, &exported, bound))}, folder(t)
	must.Do(s.RestoreDisk(Folder{Root: to}))
	if cookies, stored := must.Get(s.Load()).Portable.Cookies, must.Get(to.ReadFile(userData+"/"+database)); len(cookies) != 1 || len(stored) != 3 {
		t.Errorf("got %v and %q", cookies, stored)
	}
}

// FuzzImport checks that a file is refused as the sender's fault, or can be restored and exported.
func FuzzImport(f *testing.F) {
	f.Add(tarOf(goodManifest, file(database), tar.Header{Name: "Default/", Typeflag: tar.TypeDir}, file("Default/File System/é")), true)
	f.Add(archiveOf(file(database)), false)
	f.Add([]byte(goodManifest), false)
	f.Add([]byte("a.test\tFALSE\t/\tFALSE\t0\ta\tb\n"), false)
	v, blobs := newVault(f)
	f.Fuzz(func(t *testing.T, body []byte, compressed bool) {
		if compressed {
			body = compress(body)
		}
		c, err := Import(t.Context(), v, bytes.NewReader(body), bound)
		if err != nil {
			if !errors.As(err, new(*api.Error)) || blobs() > 0 {
				t.Fatalf("%v, leaving %d blobs", err, blobs())
			}
			return
		}
		defer v.Remove(c.Blobs()...)
		s := &Saver{Vault: v, Last: c}
		must.Get(s.Load())
		must.Do(s.RestoreDisk(Folder{Root: folder(t)}))
		var exported bytes.Buffer
		must.Do(must.Get(NewExport(v, c, api.FormatArchive)).Write(&exported))
		v.Remove(must.Get(Import(t.Context(), v, &exported, MaxText)).Blobs()...)
	})
}
