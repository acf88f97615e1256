package config

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// A misspelt variable only gets a warning, which nobody reads in a container.
func TestDeploymentsSetOnlyRealSettings(t *testing.T) {
	const root = "../../"
	assignment := regexp.MustCompile(`(TABHUTCH_\w+)(?:=|: )(\S+)`)
	for _, name := range []string{"Dockerfile", "deploy/compose.yml", "deploy/compose.memory.yml", "deploy/tabhutch.service", "deploy/tabhutch-memory.service"} {
		text, err := os.ReadFile(root + name)
		if err != nil {
			t.Fatal(err)
		}
		env := []string{"HOME=" + t.TempDir()}
		for _, found := range assignment.FindAllStringSubmatch(string(text), -1) {
			value := found[2]
			if strings.HasPrefix(value, "${") {
				value = ""
			}
			env = append(env, found[1]+"="+value)
		}
		// The packages install the example as the settings file.
		_, notes, err := Load(Sources{File: root + "tabhutch.example.yml", Env: env})
		if len(env) == 1 || err != nil || len(notes) > 0 {
			t.Errorf("%s sets %q: error %v, notes %q", name, env[1:], err, notes)
		}
	}
}
