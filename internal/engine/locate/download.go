package locate

import (
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	// The archive is on the order of 100 MB, so these leave room to grow and for a slow line.
	maxArchiveBytes = 1 << 30
	downloadTimeout = time.Hour

	maxManifestBytes = 1 << 20
	stagingPrefix    = ".install-"
)

func (in installer) fromDownload(ctx context.Context) (Browser, error) {
	if in.DataDir == "" {
		return Browser{}, errors.New("there is no data folder to download into; set dataDir")
	}
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()

	in.say("Reading %s", in.manifestURL)
	version, url, err := in.stableRelease(ctx)
	if err != nil {
		return Browser{}, fmt.Errorf("read Chrome for Testing's versions: %w", err)
	}
	dir := filepath.Join(in.downloadsDir(), version)
	executable := filepath.Join(dir, in.shellInArchive())
	// The archive is not kept, so a given digest can only be checked on a new copy.
	if b, err := in.inspect(executable, SourceInstalled); err == nil && in.sha256 == "" {
		in.say("chrome-headless-shell %s is already installed.", version)
		return b, nil
	}

	staging, err := in.makeStaging()
	if err != nil {
		return Browser{}, err
	}
	defer os.RemoveAll(staging)
	archive, unpacked := filepath.Join(staging, "archive.zip"), filepath.Join(staging, "new")

	in.say("Downloading %s", url)
	if err := in.fetch(ctx, url, archive); err != nil {
		return Browser{}, fmt.Errorf("download %s: %w", url, err)
	}
	in.say("Unpacking into %s", dir)
	if err := unzip(ctx, archive, unpacked); err != nil {
		return Browser{}, fmt.Errorf("unpack %s: %w", url, err)
	}
	if err := checkExecutable(filepath.Join(unpacked, in.shellInArchive())); err != nil {
		return Browser{}, fmt.Errorf("the archive has no usable %s: %w", in.shellInArchive(), err)
	}
	// A rename cannot replace a folder that has files in it.
	if err := os.Rename(dir, filepath.Join(staging, "old")); err != nil && !errors.Is(err, os.ErrNotExist) {
		return Browser{}, err
	}
	if err := os.Rename(unpacked, dir); err != nil {
		return Browser{}, err
	}
	return in.inspect(executable, SourceInstalled)
}

// makeStaging makes a folder beside the destination, so that a rename can finish the install.
func (in installer) makeStaging() (string, error) {
	// The data folder holds the token, so only the browsers are for all to read.
	if err := os.MkdirAll(in.downloadsDir(), 0o700); err != nil {
		return "", err
	}
	if err := os.Chmod(in.downloadsDir(), 0o755); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(in.downloadsDir())
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		// Only an install that was killed leaves its folder for this long.
		info, err := entry.Info()
		if err == nil && strings.HasPrefix(entry.Name(), stagingPrefix) && time.Since(info.ModTime()) > 2*downloadTimeout {
			if err := os.RemoveAll(filepath.Join(in.downloadsDir(), entry.Name())); err != nil {
				return "", err
			}
		}
	}
	return os.MkdirTemp(in.downloadsDir(), stagingPrefix)
}

func (in installer) stableRelease(ctx context.Context) (version, url string, err error) {
	resp, err := get(ctx, in.manifestURL)
	if err != nil {
		return "", "", err
	}
	defer resp.Body.Close()
	var manifest struct {
		Channels struct {
			Stable struct {
				Version   string
				Downloads map[string][]struct{ Platform, URL string }
			}
		}
	}
	if err := json.NewDecoder(io.LimitReader(resp.Body, maxManifestBytes)).Decode(&manifest); err != nil {
		return "", "", err
	}
	stable := manifest.Channels.Stable
	// The version becomes a folder's name.
	if parseVersion(stable.Version) == nil {
		return "", "", fmt.Errorf("the Stable version is %q, which is not a version number", stable.Version)
	}
	for _, d := range stable.Downloads["chrome-headless-shell"] {
		if d.Platform == in.platform() {
			return stable.Version, d.URL, nil
		}
	}
	return "", "", fmt.Errorf("%s has no chrome-headless-shell for %s/%s; install Chromium with the system's package manager",
		stable.Version, in.goos, in.goarch)
}

// fetch saves url as path, and fails unless it has the checksums that are known for it.
func (in installer) fetch(ctx context.Context, url, path string) error {
	resp, err := get(ctx, url)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	// The checksum comes in the same answer, so it is worth only as much as the connection.
	if strings.HasPrefix(in.manifestURL, "https:") && resp.TLS == nil {
		return errors.New("it is not served over HTTPS")
	}
	published := publishedMD5(resp.Header)
	if published == "" {
		return errors.New("the server published no MD5 in x-goog-hash, so the archive cannot be checked")
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	md5Sum, sha256Sum := md5.New(), sha256.New()
	size, err := io.Copy(io.MultiWriter(file, md5Sum, sha256Sum), io.LimitReader(resp.Body, maxArchiveBytes+1))
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if size > maxArchiveBytes {
		return fmt.Errorf("it is larger than %d bytes", maxArchiveBytes)
	}
	if got := base64.StdEncoding.EncodeToString(md5Sum.Sum(nil)); got != published {
		return fmt.Errorf("its MD5 is %s, but %s was published; try again", got, published)
	}
	got := hex.EncodeToString(sha256Sum.Sum(nil))
	if in.sha256 != "" && got != in.sha256 {
		return fmt.Errorf("its SHA-256 is %s, not %s; a new Stable version has a new digest", got, in.sha256)
	}
	in.say("The MD5 is as published. The SHA-256 is %s", got)
	return nil
}

// publishedMD5 reads x-goog-hash, whose hashes come as several headers or, through a proxy, as one list.
func publishedMD5(h http.Header) string {
	for hash := range strings.SplitSeq(strings.Join(h.Values("X-Goog-Hash"), ","), ",") {
		if sum, ok := strings.CutPrefix(strings.TrimSpace(hash), "md5="); ok {
			return sum
		}
	}
	return ""
}

func get(ctx context.Context, url string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	req.Close = true // nothing else goes to these hosts
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK {
		return nil, errors.Join(errors.New("the server answered "+resp.Status), resp.Body.Close())
	}
	return resp, nil
}
