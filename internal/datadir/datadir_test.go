//go:build unix

package datadir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func claim(t *testing.T, path string) *Dir {
	t.Helper()
	dir, err := Claim(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(dir.Release)
	return dir
}

func wantMode(t *testing.T, path string, want fs.FileMode) {
	t.Helper()
	if info, err := os.Stat(path); err != nil {
		t.Error(err)
	} else if got := info.Mode().Perm(); got != want {
		t.Errorf("%s has mode %o, want %o", path, got, want)
	}
}

func TestSecondClaimIsRefusedUntilRelease(t *testing.T) {
	path := filepath.Join(t.TempDir(), "not", "yet")
	first := claim(t, path)
	wantMode(t, path, 0o700)
	if _, err := Claim(path); !errors.Is(err, ErrInUse) || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v, want ErrInUse with the path", err)
	}
	first.Release()
	claim(t, path)
}

func TestClaimOfAFileNamesTheRemedy(t *testing.T) {
	file := claim(t, t.TempDir()).Path("lock")
	if _, err := Claim(file); err == nil || errors.Is(err, ErrInUse) || !strings.Contains(err.Error(), "--data-dir") {
		t.Errorf("got %v", err)
	}
}

func TestTokenIsMadeOnceAndPrivate(t *testing.T) {
	for name, found := range map[string]string{"new folder": "", "blank token": TokenFile, "readable leftover": TokenFile + ".new"} {
		t.Run(name, func(t *testing.T) {
			path := t.TempDir()
			dir := claim(t, path)
			if found != "" {
				if err := errors.Join(os.WriteFile(dir.Path(found), []byte(" \n"), 0o600), os.Chmod(dir.Path(found), 0o644)); err != nil {
					t.Fatal(err)
				}
			}
			token, err := dir.Token()
			if err != nil || len(token) < 26 {
				t.Fatalf("got %q, %v", token, err)
			}
			wantMode(t, dir.Path(TokenFile), 0o600)
			dir.Release()
			if again, err := claim(t, path).Token(); again != token {
				t.Errorf("after a restart: %q, %v; want %q", again, err, token)
			}
			if other, _ := claim(t, t.TempDir()).Token(); other == token {
				t.Error("another folder has the same token")
			}
		})
	}
}

func TestUnreadableTokenIsAnError(t *testing.T) {
	dir := claim(t, t.TempDir())
	if err := os.Symlink(TokenFile, dir.Path(TokenFile)); err != nil { // a loop, which even root cannot read
		t.Fatal(err)
	}
	if token, err := dir.Token(); err == nil {
		t.Errorf("it was replaced by %q", token)
	}
}
