package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/drive"
	"github.com/tabhutch/tabhutch/internal/runner"
)

// testRun is what `test` was asked to do.
type testRun struct {
	command   *cobra.Command
	selection runner.Selection
	options   runner.Options

	vars                                    []string
	grep, grepInvert, shard, reporter       string
	baseURL, serve, webServer, webServerURL string
	list, failFast                          bool

	suite      *runner.Suite
	webAddress *url.URL
}

func testCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "test [PATH]...", Short: "Run the tests in *.test.json and *.spec.json files, after those in *.setup.json",
		Example: "  tabhutch test --serve dist --html report.html\n  tabhutch test e2e -g @smoke --web-server 'npm run dev' --web-server-url http://localhost:5173",
	}
	t, flags := &testRun{command: command}, command.Flags()
	flags.IntVarP(&t.options.Workers, "workers", "j", max(1, runtime.GOMAXPROCS(0)/2), "how many tests run at once")
	flags.StringVarP(&t.grep, "grep", "g", "", "only tests whose title, \"suite › test @tag\", matches this `regexp`")
	flags.StringVar(&t.grepInvert, "grep-invert", "", "only tests whose title does not match this `regexp`")
	flags.StringVar(&t.shard, "shard", "1/1", "run one `part` of the tests, such as 2/4")
	flags.IntVar(&t.options.Retries, "retries", 0, "further attempts at a test that fails; one that then passes is flaky")
	flags.IntVar(&t.selection.RepeatEach, "repeat-each", 1, "how often to run each test")
	flags.IntVar(&t.options.MaxFailures, "max-failures", 0, "start no test after so many have failed")
	flags.BoolVarP(&t.failFast, "fail-fast", "x", false, "the same as --max-failures 1")
	flags.BoolVar(&t.selection.ForbidOnly, "forbid-only", false, "refuse to run if a test is marked only")
	flags.BoolVar(&t.list, "list", false, "print the tests, and run none")
	flags.StringVar(&t.baseURL, "base-url", "", "the `URL` that steps' are relative to, in place of each file's base_url")
	flags.StringVar(&t.serve, "serve", "", "serve this `folder`, and make it the base URL")
	flags.StringVar(&t.webServer, "web-server", "", "a shell `command` to keep running, unless --web-server-url is up already")
	flags.StringVar(&t.webServerURL, "web-server-url", "", "wait for this `URL`, and make it the base URL")
	flags.StringArrayVar(&t.vars, "var", nil, "set a variable, as `NAME=VALUE`; repeatable")
	flags.StringVar(&t.reporter, "reporter", "list", "the `name` of what is printed: list, dot, json or quiet")
	flags.StringVar(&t.options.OutputDir, "output-dir", "test-results", "the `folder` for results.json, saved logins, traces and screenshots")
	flags.StringVar(&t.options.JUnit, "junit", "", "write a JUnit report to this `file`")
	flags.StringVar(&t.options.HTML, "html", "", "write an HTML report to this `file`")
	flags.StringVar(&t.options.Trace, "trace", runner.TraceOff, "`when` to picture every step, not only one that fails: off, on or retain-on-failure")
	flags.StringVar(&t.options.Video, "video", runner.TraceOff, "`when` to keep a video of a test: off, on or retain-on-failure")
	flags.IntVar(&t.options.TestTimeoutMs, "test-timeout-ms", 30000, "how long an attempt may take, with its hooks")
	flags.IntVar(&t.options.ExpectTimeoutMs, "expect-timeout-ms", 5000, "how long assertions and actions wait for the page")
	command.MarkFlagsMutuallyExclusive("fail-fast", "max-failures")
	pageCommand(command, func(args []string) error {
		if err := t.check(args); err != nil {
			return usageError{err}
		}
		return nil
	}, t.run)
	command.Annotations[bringsServer] = "TABHUTCH_POOL_MIN_READY=0"
	evidence := flags.Lookup("evidence-dir")
	evidence.DefValue, evidence.Usage = "", "the `folder` for traces and screenshots, in place of --output-dir"
	flags.Lookup("timeout-ms").Usage = "how long a step other than an assertion may wait, in place of --expect-timeout-ms"

	// A list needs no server.
	withServer := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		if t.list {
			return t.options.Console.List(t.suite.List())
		}
		return withServer(command, args)
	}
	return command
}

func (t *testRun) check(paths []string) (err error) {
	if t.selection.Paths = paths; len(paths) == 0 {
		t.selection.Paths = []string{"."}
	}
	if err := cmp.Or(notEmpty(t.command, "output-dir", "junit", "html", "serve", "web-server", "web-server-url", "base-url"),
		t.checkNumbers(), t.checkSelection(), t.checkReports(), t.checkSite()); err != nil {
		return err
	}
	if t.suite, err = runner.Load(t.selection); err != nil || t.list {
		return err
	}
	return t.suite.Runnable(cmp.Or(t.baseURL, t.serve, t.webServerURL) != "")
}

func (t *testRun) checkNumbers() error {
	within := func(name string, least, most int) error {
		if value, _ := t.command.Flags().GetInt(name); value < least || value > most {
			return fmt.Errorf("--%s must be from %d to %d", name, least, most)
		}
		return nil
	}
	if t.failFast {
		t.options.MaxFailures = 1
	}
	return cmp.Or(within("workers", 1, 1000), within("retries", 0, 1000), within("repeat-each", 1, 10000), within("max-failures", 0, 1e6),
		within("test-timeout-ms", 1, 864e5), within("expect-timeout-ms", 1, api.MaxTimeoutMs))
}

func (t *testRun) checkSelection() (err error) {
	s := &t.selection
	if s.Grep, err = regexp.Compile(t.grep); err != nil {
		return fmt.Errorf("--grep: %w", err)
	}
	if t.grepInvert != "" {
		if s.GrepInvert, err = regexp.Compile(t.grepInvert); err != nil {
			return fmt.Errorf("--grep-invert: %w", err)
		}
	}
	shard, shards, _ := strings.Cut(t.shard, "/")
	s.Shard, _ = strconv.Atoi(shard)
	if s.Shards, _ = strconv.Atoi(shards); s.Shard < 1 || s.Shard > s.Shards {
		return errors.New("--shard must be like 2/4, and count from 1")
	}
	s.Vars = map[string]string{}
	for _, pair := range t.vars {
		name, value, found := strings.Cut(pair, "=")
		if !found || name == "" {
			return errors.New("--var must be NAME=VALUE")
		}
		s.Vars[name] = value
	}
	return nil
}

func (t *testRun) checkReports() error {
	if asJSON, _ := t.command.Flags().GetBool("json"); asJSON {
		t.reporter = "json"
	}
	if !slices.Contains(runner.Reporters(), t.reporter) {
		return errors.New("--reporter must be one of " + strings.Join(runner.Reporters(), ", "))
	}
	for flag, when := range map[string]string{"--trace": t.options.Trace, "--video": t.options.Video} {
		if !slices.Contains([]string{runner.TraceOff, runner.TraceOn, runner.TraceOnFailure}, when) {
			return errors.New(flag + " must be one of off, on, retain-on-failure")
		}
	}
	for _, path := range []string{t.options.JUnit, t.options.HTML} {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return fmt.Errorf("%s is a folder; --junit and --html each name a file", path)
		}
	}
	t.options.Console = runner.NewConsole(os.Stdout, t.reporter)
	return nil
}

func (t *testRun) checkSite() (err error) {
	if t.baseURL != "" {
		if t.options.Base, err = runner.ParseBase(t.baseURL); err != nil {
			return fmt.Errorf("--base-url %w", err)
		}
	}
	if info, err := os.Stat(t.serve); t.serve != "" && (err != nil || !info.IsDir()) {
		return fmt.Errorf("--serve: there is no folder %s", t.serve)
	}
	if t.webServer != "" || t.webServerURL != "" {
		if t.webAddress, err = runner.ParseBase(t.webServerURL); err != nil || t.webAddress.Scheme == "file" {
			return errors.New("--web-server-url must say where the web server will be, such as http://localhost:3000")
		}
	}
	return nil
}

func (t *testRun) run(c call, policy drive.Policy) error {
	// The web server is in a process group of its own, so neither a terminal that closes nor a reader that leaves may end this at once.
	ctx, stop := signal.NotifyContext(c.ctx, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	options := t.options
	if options.Server, options.Policy = c.server, policy; !t.command.Flags().Changed("evidence-dir") {
		options.Policy.EvidenceDir = options.OutputDir
	}
	if t.serve != "" {
		served, stop, err := runner.Serve(t.serve)
		if err != nil {
			return err
		}
		defer stop()
		options.Base = cmp.Or(options.Base, served)
	}
	if t.webAddress != nil {
		stop, err := runner.StartWebServer(ctx, t.webServer, t.webAddress)
		if ctx.Err() != nil && err != nil {
			return errors.New("interrupted")
		} else if err != nil {
			return usageError{err}
		}
		defer stop()
		options.Base = cmp.Or(options.Base, t.webAddress)
	}
	summary, err := t.suite.Run(ctx, options)
	if err == nil && !summary.OK {
		return errReported
	}
	return err
}
