//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/internal/config"
	"github.com/tabhutch/tabhutch/internal/datadir"
	"github.com/tabhutch/tabhutch/internal/profile"
	"github.com/tabhutch/tabhutch/internal/project"
	"github.com/tabhutch/tabhutch/internal/server"
	"github.com/tabhutch/tabhutch/internal/store"
	"github.com/tabhutch/tabhutch/internal/vault"
)

// storage is all that a server keeps.
type storage struct {
	records   *store.Store
	projects  *project.Registry
	stop      context.CancelFunc
	collector sync.WaitGroup
}

// openStorage fills in the server's options that lead to it. It must be closed even after an error.
func openStorage(ctx context.Context, cfg config.Config, data *datadir.Dir, options *server.Options) (s *storage, err error) {
	s = new(storage)
	ctx, s.stop = context.WithCancel(ctx)
	if s.records, err = store.Open(ctx, data.Path("records.db")); err != nil {
		return s, fmt.Errorf("open the records: %w", err)
	}
	key, err := storageKey(ctx, cfg, data, s.records)
	if err != nil {
		return s, err
	}
	if options.Vault, err = vault.Open(data.Path("blobs"), key); err != nil {
		return s, fmt.Errorf("open the blobs: %w", err)
	}
	if s.projects, err = project.Open(ctx, project.Options{Store: s.records, Prices: project.Prices(cfg.Prices), Log: options.Log}); err != nil {
		return s, err
	}
	options.Projects, options.Channel = s.projects, profile.NewChannel(options.Vault)
	options.Profiles, err = profile.Open(ctx, profile.Options{Store: s.records, Vault: options.Vault, Projects: s.projects, Bound: int64(cfg.Session.DiskMaxMb) << 20})
	if blobs, channel, log := options.Vault, options.Channel, options.Log; err == nil {
		s.collector.Go(func() { s.collect(ctx, blobs, channel, log) })
	}
	return s, err
}

// storageKey refuses to go on with any key but the one that the records were made with.
func storageKey(ctx context.Context, cfg config.Config, data *datadir.Dir, records *store.Store) (*vault.Key, error) {
	known, err := records.KeyFingerprint(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the records: %w", err)
	}
	secret, source := cfg.Storage.Key, "storage.key"
	if secret == "" {
		source = data.Path(datadir.KeyFile)
		if secret, err = data.Secret(datadir.KeyFile, known == ""); err != nil {
			return nil, fmt.Errorf("the key of what is stored is missing (%w); put the file back, or set storage.key to what it held", err)
		}
	}
	key, err := vault.NewKey(secret)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", source, err)
	case known == "":
		// Without their records every blob would look unreferenced, and be collected.
		if data.Holds("blobs") {
			return nil, fmt.Errorf("%s holds saved state, but the records are new; put records.db back, or remove that folder to start afresh", data.Path("blobs"))
		}
		return key, records.SetKeyFingerprint(ctx, key.Fingerprint)
	case known != key.Fingerprint:
		return nil, errors.New(source + " is not the key with which this data folder was made; give that one, or choose another folder with --data-dir")
	}
	return key, nil
}

func (s *storage) collect(ctx context.Context, blobs *vault.Vault, channel *profile.Channel, log *slog.Logger) {
	for ctx.Err() == nil {
		referenced, err := s.records.Referenced(ctx)
		if err == nil {
			for _, blob := range channel.Blobs() {
				referenced[blob.ID] = true
			}
			err = blobs.Collect(referenced, time.Now())
		}
		if err != nil && ctx.Err() == nil {
			log.Error("collect blobs", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(vault.CollectEvery):
		}
	}
}

func (s *storage) close() {
	s.stop()
	s.collector.Wait()
	if s.projects != nil {
		s.projects.Close()
	}
	if s.records != nil {
		_ = s.records.Close() // all that was promised is on disk already
	}
}
