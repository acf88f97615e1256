//go:build linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tabhutch/tabhutch/api"
)

const abilities = `(async () => {
	const pixel = kind => {
		const gl = document.createElement("canvas").getContext(kind), read = new Uint8Array(4);
		gl?.clearColor(0, 1, 0, 1); gl?.clear(gl.COLOR_BUFFER_BIT); gl?.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, read);
		return [...read];
	};
	const width = font => { const pen = new OffscreenCanvas(1, 1).getContext("2d"); pen.font = "20px " + font; return pen.measureText("Hamburgefonts").width };
	const frames = [], decoder = new VideoDecoder({output: frame => frames.push(frame.codedWidth), error() {}});
	const encoder = new VideoEncoder({output(chunk, meta) { decoder.configure(meta.decoderConfig); decoder.decode(chunk) }, error() {}});
	encoder.configure({codec: "vp8", width: 64, height: 64});
	encoder.encode(new VideoFrame(new Uint8Array(64 * 64 * 4), {format: "RGBA", codedWidth: 64, codedHeight: 64, timestamp: 0}));
	await encoder.flush(); await decoder.flush();
	await new Promise(requestAnimationFrame);
	return JSON.stringify({
		webgl: pixel("webgl"), webgl2: pixel("webgl2"), frames,
		fonts: ["serif", "sans-serif", "monospace", "Liberation Serif"].map(width),
		video: ["video/mp4; codecs=avc1.42E01E", "video/webm; codecs=vp9", "audio/mpeg"].map(type => new Audio().canPlayType(type)),
		wasm: WebAssembly.validate(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0])), online: navigator.onLine,
		language: [navigator.language, new Intl.NumberFormat().format(12345.6), ["b", "A", "a"].sort(new Intl.Collator().compare)],
		cores: navigator.hardwareConcurrency, zone: Intl.DateTimeFormat().resolvedOptions().timeZone, globals: Object.getOwnPropertyNames(window).length,
	});
})()`

// plainBrowser starts Chromium as it comes, less its calls home.
func plainBrowser(t *testing.T, path string, flags ...string) (*cdp, int) {
	dir := openDir(t)
	command := exec.Command(path, "--headless", "--remote-debugging-port=0", "--user-data-dir="+filepath.Join(dir, "profile"), "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-crash-reporter", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.*")
	command.Args = append(command.Args, flags...)
	output := new(syncBuffer)
	command.Stderr, command.Env = output, []string{"HOME=" + dir, "TMPDIR=" + dir, "LANG=en_US.UTF-8"}
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() == 0 {
		command.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	check(command.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		_ = command.Wait()
	})
	address := regexp.MustCompile(`ws://([^/]+)(/\S+)\n`)
	eventually(t, "Chromium listens", func() bool { return address.MatchString(output.String()) })
	found := address.FindStringSubmatch(output.String())
	return dial(t, found[1], found[2]), command.Process.Pid
}

// sandboxedKinds lists the kinds of process that have a seccomp filter.
func sandboxedKinds(root int) (kinds []string) {
	kind := regexp.MustCompile(`--type=(renderer|gpu-process)|network.mojom`)
	for _, p := range descendants(root) {
		if name := kind.FindString(p.command); name != "" && p.status("Seccomp") == "2" {
			kinds = append(kinds, name)
		}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

func TestOurFlagsTakeNothingFromPagesOrTheSandbox(t *testing.T) {
	t.Parallel()
	forEachBrowser(t, func(t *testing.T, how setup) {
		site := newSite(t).URL
		_, path, _ := strings.Cut(how.env[0], "=")
		plain, pid := plainBrowser(t, path)
		want := plain.newPage().open(site).eval(abilities)
		if !strings.Contains(want, `"webgl":[0,255,0,255],"webgl2":[0,255,0,255],"frames":[64]`) {
			t.Fatalf("plain Chromium lacks what this test compares: %s", want)
		}
		s := start(t, how)
		equal(t, "abilities", s.connect().newPage().open(site).eval(abilities), want)
		equal(t, "sandboxed processes", fmt.Sprint(sandboxedKinds(s.cmd.Process.Pid)), fmt.Sprint(sandboxedKinds(pid)))
	})
}

func TestStealthIsOffUnlessAskedFor(t *testing.T) {
	t.Parallel()
	const traits = `[navigator.webdriver, navigator.userAgent.includes("Headless"), screen.width === 1920].join()`
	forEachBrowser(t, func(t *testing.T, how setup) {
		equal(t, "by default", start(t, how).connect().newPage().eval(traits), "true,true,false")
		equal(t, "with stealth", start(t, how.and("CHROME_STEALTH=true")).connect().newPage().eval(traits), "false,false,true")
	})
}

func TestOnlyTheOperatorSetsFlags(t *testing.T) {
	t.Parallel()
	s := start(t, with("CHROME_EXTRA_FLAGS=--disable-features=One,Two,--lang=de", "POOL_MIN_READY=0", "POOL_MAX_SESSIONS=1"))
	s.refusal("/?launch=%7B%22args%22:%5B%22--from-client%22%5D%7D").refused(t, api.Unsupported, "--from-client")
	s.connect("args=--from-client")
	command := matching(s.processes(), isBrowser)[0].command
	equal(t, "feature lists", strings.Count(command, "--disable-features="), 1)
	if !regexp.MustCompile(`--lang=de .*Translate\S*,One,Two`).MatchString(command) || strings.Contains(command, "from-client") || strings.Contains(command, "debugging-port") {
		t.Errorf("launched as %s", command)
	}
}
