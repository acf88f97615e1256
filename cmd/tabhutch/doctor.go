//go:build unix

package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/config"
	"github.com/tabhutch/tabhutch/internal/doctor"
	"github.com/tabhutch/tabhutch/internal/egress"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/engine/locate"
	"github.com/tabhutch/tabhutch/internal/host"
	"github.com/tabhutch/tabhutch/internal/supply"
)

func doctorCommand() *cobra.Command {
	return findingsCommand("doctor", "Examine this host, with a remedy for each finding", func(ctx context.Context, cfg config.Config) []doctor.Finding {
		findings := append(tryBrowser(ctx, cfg, supply.Line{Kind: api.Headed}, supply.Line{Kind: api.Lightpanda}, supply.Line{Kind: api.Headless, Memory: true}), doctor.DataFolder(cfg.DataDir), doctor.Descriptors())
		meter, err := host.NewMeter("/")
		var load host.Load
		if err == nil {
			load, err = meter.Read()
		}
		if err != nil {
			return append(findings, doctor.Failed("host", err, "mount /proc"))
		}
		return append(findings, doctor.Resources(load)...)
	})
}

func checkCommand() *cobra.Command {
	return findingsCommand("check", "Time one real launch", func(ctx context.Context, cfg config.Config) []doctor.Finding {
		return slices.DeleteFunc(tryBrowser(ctx, cfg), func(f doctor.Finding) bool {
			return f.Status != doctor.Fail && !slices.Contains([]string{"browser", "launch", "sandbox", "page"}, f.Check)
		})
	})
}

func findingsCommand(name, short string, examine func(context.Context, config.Config) []doctor.Finding) *cobra.Command {
	command := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs}
	load := settingsFlags(command, settingFlag{"chrome", "chrome.executablePath", "the browser's `path`"})
	asJSON := command.Flags().Bool("json", false, "print the findings as JSON")
	command.RunE = func(*cobra.Command, []string) error {
		cfg, notes, err := load()
		if err != nil {
			return err
		}
		further, err := becomeUser(cfg)
		if err != nil {
			return err
		}
		printNotes(append(notes, further...))
		ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()

		findings := examine(ctx, cfg)
		passed := !slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Status == doctor.Fail })
		if *asJSON {
			err = printJSON(os.Stdout, map[string]any{"ok": passed, "findings": findings})
		} else {
			printFindings(findings, passed)
		}
		if err == nil && !passed {
			return errReported
		}
		return err
	}
	return command
}

func printFindings(findings []doctor.Finding, passed bool) {
	for _, f := range findings {
		fmt.Printf("%-12s %-5s %s\n", f.Check, f.Status, f.Detail)
		if f.Remedy != "" {
			fmt.Printf("%-12s %-5s %s\n", "", "fix:", f.Remedy)
		}
	}
	if passed {
		fmt.Println("PASS")
	} else {
		fmt.Println("FAIL")
	}
}

// tryBrowser launches as serve would, but in a folder of its own, so that it can run beside a server.
func tryBrowser(ctx context.Context, cfg config.Config, others ...supply.Line) []doctor.Finding {
	browser, err := locate.Find(locateOptions(cfg))
	if err != nil {
		return []doctor.Finding{doctor.Failed("browser", err, "run `tabhutch install-browser`, or set chrome.executablePath")}
	}
	findings := []doctor.Finding{doctor.Good("browser", "%s (%s)", browser.Path, browser.Source)}

	if folder := doctor.DataFolder(cfg.DataDir); folder.Status == doctor.Fail {
		return append(findings, doctor.Finding{Check: "launch", Status: doctor.Fail, Detail: "not tried: " + folder.Detail, Remedy: folder.Remedy})
	}
	dir := filepath.Join(cfg.DataDir, sessionsFolder, fmt.Sprint("trial-", os.Getpid()))
	defer os.Remove(dir)
	quiet := slog.New(slog.DiscardHandler)
	cell, err := openJail(ctx, cfg, dir, browser, quiet)
	if err != nil {
		return append(findings, doctor.Failed("jail", err, "mend the setting named, or check jail.readPaths and that this user may start processes"))
	}
	defer cell.Close()
	options := engineOptions(cfg, browser, cell, egress.New(egress.Options{}), quiet)
	findings = slices.Concat(findings, doctor.Launch(ctx, engine.New(options)), doctor.Isolation(cell.Isolation()), []doctor.Finding{doctor.SharedMemory(cell.Namespaces())})
	for _, line := range others {
		other, err := otherEngine(ctx, cfg, options, line)
		findings = append(findings, doctor.Line(ctx, line, other, err))
	}
	return findings
}
