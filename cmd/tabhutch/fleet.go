//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/tabhutch/tabhutch/internal/config"
	"github.com/tabhutch/tabhutch/internal/datadir"
	"github.com/tabhutch/tabhutch/internal/fleet"
	"github.com/tabhutch/tabhutch/internal/server"
	"github.com/tabhutch/tabhutch/internal/store"
	"github.com/tabhutch/tabhutch/internal/vault"
)

// checkFleet refuses settings with which nodes would disagree.
func checkFleet(cfg config.Config) error {
	_, _, badAddress := net.SplitHostPort(cfg.Fleet.Address)
	switch {
	case (cfg.Store.URL == "") != (cfg.Blobs.URL == ""):
		return errors.New("store.url and blobs.url go together; set both, or neither")
	case cfg.Store.URL == "":
		return nil
	case cfg.Token == "" || cfg.Storage.Key == "":
		return errors.New("with store.url, set token and storage.key, the same on every node; neither is generated")
	case badAddress != nil:
		return errors.New("with store.url, set fleet.address to the host:port at which the other nodes reach this one")
	}
	return nil
}

func openShared(ctx context.Context, cfg config.Config, spool string) (records *store.Store, bucket *vault.Bucket, err error) {
	if bucket, err = vault.OpenBucket(ctx, cfg.Blobs.URL, spool); err != nil {
		return nil, nil, fmt.Errorf("blobs.url: %w", err)
	}
	if records, err = store.OpenPostgres(ctx, cfg.Store.URL); err != nil {
		return nil, nil, fmt.Errorf("store.url: %w", err)
	}
	return records, bucket, nil
}

// joinFleet serves the link and takes its turn at the chores. leave must be called even after an error, once the sessions have ended.
func joinFleet(ctx context.Context, cfg config.Config, options server.Options, stored *storage, edge http.Handler) (leave func(), err error) {
	f := options.Fleet
	if f == nil {
		return func() {}, nil
	}
	host, port, _ := net.SplitHostPort(cfg.Fleet.Address)
	// A name may lead to an address that is not this machine's own.
	if net.ParseIP(host) == nil {
		host = cfg.Host
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, port))
	if err != nil {
		return func() {}, fmt.Errorf("fleet.address: %w", err)
	}
	options.Network.Guard(listener.Addr().(*net.TCPAddr).AddrPort().Port())
	link := webServer(f.Link(edge), options.Log)
	ctx, stop := context.WithCancel(ctx)
	var workers sync.WaitGroup
	leave = func() {
		stop()
		// What it is still answering has been forwarded further.
		f.Leave()
		shutDown(context.Background(), link)
		workers.Wait()
	}
	if err := f.Join(ctx, fleet.Node{Describe: options.Describe, Abandon: options.Sessions.Abandon}); err != nil {
		return leave, errors.Join(err, listener.Close())
	}
	for _, work := range []func(){
		func() { _ = link.Serve(f.Secure(listener)) },
		func() { options.Named.Listen(ctx) },
		func() { options.Sessions.Shed(ctx, cfg.Fleet.LeaseMs.Duration()) },
		func() { f.Chore(ctx, "end expired sessions", 2*time.Second, options.Named.EndExpired) },
		func() { f.Chore(ctx, "collect blobs", 20*time.Minute, stored.collectShared) },
	} {
		workers.Go(work)
	}
	return leave, nil
}

// collectShared also forgets the nodes that have gone without leaving.
func (s *storage) collectShared(ctx context.Context) error {
	lapsed, err := s.records.Lapsed(ctx)
	for _, node := range lapsed {
		err = errors.Join(err, s.records.Leave(ctx, node))
	}
	return errors.Join(err, s.bucket.Collect(ctx, s.records.Unreferenced, time.Now()))
}

func migrateCommand() *cobra.Command {
	command := &cobra.Command{Use: "migrate", Short: "Copy a stopped server's data folder into the database and the bucket of store.url and blobs.url", Args: cobra.NoArgs}
	load := settingsFlags(command)
	command.RunE = func(*cobra.Command, []string) error {
		cfg, notes, err := load()
		if printNotes(notes); err != nil {
			return err
		} else if cfg.Store.URL == "" || cfg.Blobs.URL == "" {
			return usageError{errors.New("set store.url and blobs.url to where the data is to go")}
		}
		data, err := datadir.Claim(cfg.DataDir)
		if err != nil {
			return err
		}
		defer data.Release()
		count, err := migrate(command.Context(), cfg, data)
		if err == nil {
			printNotes([]string{fmt.Sprintf("copied the records and %d blobs; every node needs this folder's key as storage.key", count)})
		}
		return err
	}
	return command
}

// migrate copies the blobs first, so that it can be run again after any failure.
func migrate(ctx context.Context, cfg config.Config, data *datadir.Dir) (blobs int, err error) {
	if _, err := os.Stat(data.Path("records.db")); err != nil {
		return 0, fmt.Errorf("%s has no records; choose the folder with --data-dir", cfg.DataDir)
	}
	from, err := store.Open(ctx, data.Path("records.db"))
	if err != nil {
		return 0, err
	}
	defer from.Close()
	to, bucket, err := openShared(ctx, cfg, data.Path(""))
	if err != nil {
		return 0, err
	}
	defer to.Close()
	referenced, err := from.Referenced(ctx)
	for id := range referenced {
		if err == nil {
			err = bucket.Put(ctx, id, func(w io.Writer) error {
				blob, err := vault.Folder(data.Path("blobs")).Get(id)
				if err == nil {
					defer blob.Close()
					_, err = io.Copy(w, blob)
				}
				return err
			})
		}
	}
	if err != nil {
		return 0, err
	}
	return len(referenced), from.CopyTo(ctx, to)
}
