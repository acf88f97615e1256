//go:build linux

package criu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// installedAt is where Install puts CRIU in the data folder, and inPackage where Debian's packages have it.
const installedAt, inPackage = "criu", "usr/sbin/criu"

// Find gives the CRIU that a setting names, else Install's, else the one on PATH. It must be 4.2 or later.
func Find(ctx context.Context, setting, dataDir string) (*Tool, error) {
	if installed := filepath.Join(dataDir, installedAt, inPackage); setting == "" && exists(installed) {
		setting = installed
	}
	path, err := exec.LookPath(cmp.Or(setting, "criu"))
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return nil, errors.New("CRIU was not found; run `tabhutch install-criu`, or set checkpoint.criuPath")
	}
	t := &Tool{ReadPath: path, argv: []string{path}}
	// Packages that were unpacked into a folder run by their own loader.
	if root, _ := strings.CutSuffix(path, "/"+inPackage); root != path && root != "" {
		if loaders, _ := filepath.Glob(root + "/usr/lib/*-linux-gnu*/ld-linux*.so.*"); loaders != nil {
			t.ReadPath, t.argv = root, []string{loaders[0], "--library-path", filepath.Dir(loaders[0]), path}
		}
	}
	said, err := exec.CommandContext(ctx, t.argv[0], append(t.argv[1:], "--version")...).Output()
	var major, minor int
	if _, unread := fmt.Sscanf(string(said), "Version: %d.%d", &major, &minor); err != nil || unread != nil || major*1000+minor < 4002 {
		// Earlier ones lose the flag by which the page of seeds is found, and fail on recent kernels.
		return nil, fmt.Errorf("%s is not CRIU 4.2 or later; run `tabhutch install-criu`", path)
	}
	t.Version = strings.Fields(string(said))[1]
	return t, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// suite is the first of Debian's that has 4.2.
const suite = "forky"

// Install unpacks Debian's CRIU, with its libraries, into the data folder. It changes nothing else, and tells out of each step.
// The packages come from the mirror that apt uses already, and are checked against Debian's keys.
func Install(ctx context.Context, dataDir string, out io.Writer) error {
	listed, err := exec.CommandContext(ctx, "apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)").Output()
	var mirror string
	for address := range strings.FieldsSeq(string(listed)) {
		if mirror == "" && strings.HasSuffix(address, "/debian/") {
			mirror = address
		}
	}
	if err != nil || mirror == "" {
		return errors.New("this needs apt, with one of Debian's mirrors; elsewhere, install CRIU 4.2 or later from your distribution")
	}
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return err
	}
	work, err := os.MkdirTemp(dataDir, ".criu-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if work, err = filepath.Abs(work); err != nil {
		return err
	}
	source := fmt.Sprintf("deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] %s %s main\n", mirror, suite)
	err = errors.Join(os.WriteFile(work+"/sources.list", []byte(source), 0o600), os.WriteFile(work+"/status", nil, 0o600),
		os.MkdirAll(work+"/lists/partial", 0o700), os.MkdirAll(work+"/archives/partial", 0o700))
	run := func(argv ...string) {
		if command := exec.CommandContext(ctx, argv[0], argv[1:]...); err == nil {
			command.Stdout, command.Stderr = out, out
			if err = command.Run(); err != nil {
				err = fmt.Errorf("%s: %w", argv[0], err)
			}
		}
	}
	apt := []string{"apt-get", "-qq", "-y"}
	for _, option := range []string{
		"Dir::Etc::sourcelist=" + work + "/sources.list", "Dir::Etc::sourceparts=/dev/null", "Dir::State=" + work, "Dir::State::status=" + work + "/status",
		"Dir::Cache=" + work, "Debug::NoLocking=1", "APT::Sandbox::User=root", "APT::Update::Error-Mode=any",
	} {
		apt = append(apt, "-o", option)
	}
	fmt.Fprintf(out, "Downloading criu and its libraries from Debian's %s\n", suite)
	run(append(apt, "update")...)
	run(append(apt, "install", "--download-only", "--no-install-recommends", "criu")...)
	packages, _ := filepath.Glob(work + "/archives/*.deb") // with none, the renaming fails
	for _, file := range packages {
		run("dpkg", "-x", file, work+"/root")
	}
	if err != nil {
		return err
	}
	target := filepath.Join(dataDir, installedAt)
	return errors.Join(os.RemoveAll(target), os.Rename(work+"/root", target))
}
