package internal

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/tabhutch/tabhutch/"

// layerOf ranks a package, lowest first. One that is not listed has -1.
func layerOf(pkg string) int {
	return slices.IndexFunc([][]string{
		{"must"},
		{"api", "policy", "recent"},
		{"client", "portable", "vault", "store", "config", "host", "cdp", "datadir", "engine/locate", "xscreen", "video", "dashboard"},
		{"fleet", "project", "checkpoint", "pool", "socket", "jail", "egress", "mux", "files", "daemon"},
		{"criu", "share", "drive"},
		{"engine", "gate", "localpath", "emulation", "reseed", "machine"},
		{"keeper", "state", "profile", "supply", "agent", "live", "runner", "mcp"},
		{"session", "doctor", "job"},
		{"named"},
		{"server", "bridge"},
		{"cmd/tabhutch", "sdk/generate", "bench/sdks"},
	}, func(layer []string) bool { return slices.Contains(layer, strings.TrimPrefix(pkg, "internal/")) })
}

// objection says why pkg may not have an import, or is empty.
func objection(pkg, imported string) string {
	ours, isOurs := strings.CutPrefix(imported, module)
	switch {
	case strings.HasPrefix(imported, "github.com/chromedp/"), strings.HasPrefix(imported, "github.com/go-rod/"):
		return "only e2e may use a CDP client library"
	case !isOurs, ours == pkg:
		return ""
	case ours == "internal/config" && !strings.HasPrefix(pkg, "cmd/"):
		return "only cmd reads the settings; take an options struct"
	case layerOf(ours) < 0 || layerOf(ours) >= layerOf(pkg):
		return "it is not in a lower layer"
	}
	return ""
}

// The files are parsed, not built, so that those for every platform are covered.
func TestImportsGoOneWay(t *testing.T) {
	repo, checked := os.DirFS(".."), 0
	err := fs.WalkDir(repo, ".", func(name string, entry fs.DirEntry, err error) error {
		switch base := path.Base(name); {
		case err != nil:
			return err
		case entry.IsDir() && (name == "e2e" || name == "cluster" || base == "node_modules" || base == "testdata" || name != "." && base[0] == '.'):
			return fs.SkipDir
		case path.Ext(name) != ".go" || name == "internal/layers_test.go":
			return nil
		}
		pkg := path.Dir(name)
		if layerOf(pkg) < 0 {
			t.Errorf("%s is in no layer; add it to layerOf and ARCHITECTURE.md", pkg)
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path.Join("..", name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported := strings.Trim(spec.Path.Value, "\"`")
			if strings.HasPrefix(imported, module) {
				checked++
			}
			if why := objection(pkg, imported); why != "" {
				t.Errorf("%s imports %s: %s", name, imported, why)
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("found %d imports of %s: %v", checked, module, err)
	}
}

func TestObjection(t *testing.T) {
	for _, c := range []struct {
		pkg, imported string
		allowed       bool
	}{
		{"internal/mux", module + "internal/cdp", true},
		{"internal/cdp", module + "internal/mux", false},
		{"internal/mux", module + "internal/pool", false},
		{"internal/server", module + "e2e", false},
		{"internal/server", module + "internal/config", false},
		{"cmd/tabhutch", module + "internal/config", true},
		{"cmd/tabhutch", "github.com/go-rod/rod", false},
		{"internal/cdp", "github.com/chromedp/cdproto/target", false},
	} {
		if why := objection(c.pkg, c.imported); (why == "") != c.allowed {
			t.Errorf("%s importing %s: %q", c.pkg, c.imported, why)
		}
	}
}
