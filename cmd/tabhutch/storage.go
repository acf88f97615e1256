//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/internal/config"
	"github.com/tabhutch/tabhutch/internal/datadir"
	"github.com/tabhutch/tabhutch/internal/fleet"
	"github.com/tabhutch/tabhutch/internal/profile"
	"github.com/tabhutch/tabhutch/internal/project"
	"github.com/tabhutch/tabhutch/internal/server"
	"github.com/tabhutch/tabhutch/internal/store"
	"github.com/tabhutch/tabhutch/internal/vault"
)

// storage is all that a server keeps.
type storage struct {
	records *store.Store
	// bucket is nil for a server that is alone.
	bucket    *vault.Bucket
	projects  *project.Registry
	stop      context.CancelFunc
	collector sync.WaitGroup
}

// openStorage fills in the server's options that lead to it. It must be closed even after an error.
func openStorage(ctx context.Context, cfg config.Config, data *datadir.Dir, options *server.Options) (s *storage, err error) {
	s = new(storage)
	ctx, s.stop = context.WithCancel(ctx)
	var shelf vault.Shelf
	if cfg.Store.URL != "" {
		s.records, s.bucket, err = openShared(ctx, cfg, data.Path(""))
		shelf = s.bucket
	} else if s.records, err = store.Open(ctx, data.Path("records.db")); err != nil {
		err = fmt.Errorf("open the records: %w", err)
	}
	if err != nil {
		return s, err
	}
	key, err := storageKey(ctx, cfg, data, s.records)
	projects := project.Options{Store: s.records, Prices: project.Prices(cfg.Prices), Log: options.Log}
	if err == nil && s.bucket == nil {
		shelf, err = vault.OpenFolder(data.Path("blobs"))
	} else if err == nil {
		options.Fleet, err = fleet.New(fleet.Options{Store: s.records, Key: key, Address: cfg.Fleet.Address, Lease: cfg.Fleet.LeaseMs.Duration(), Log: options.Log})
		projects.Peers = options.Fleet.Peers
	}
	if err == nil {
		s.projects, err = project.Open(ctx, projects)
	}
	if err != nil {
		return s, err
	}
	options.Vault = &vault.Vault{Key: key, Shelf: shelf}
	options.Projects, options.Channel = s.projects, profile.NewChannel(options.Vault, options.Fleet.Tag())
	options.Profiles, err = profile.Open(ctx, profile.Options{Store: s.records, Vault: options.Vault, Projects: s.projects, Fleet: options.Fleet, Bound: int64(cfg.Session.DiskMaxMb) << 20})
	if channel, log := options.Channel, options.Log; err == nil {
		s.collector.Go(func() { s.collect(ctx, shelf, channel, log) })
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
		if data.Holds("blobs") && cfg.Store.URL != "" {
			return nil, fmt.Errorf("%s holds saved state, and the database is new; run `tabhutch migrate` first, or choose another folder with --data-dir", cfg.DataDir)
		} else if data.Holds("blobs") {
			return nil, fmt.Errorf("%s holds saved state, but the records are new; put records.db back, or remove that folder to start afresh", data.Path("blobs"))
		}
		// Of several nodes that start at once, one sets it.
		if err := records.SetKeyFingerprint(ctx, key.Fingerprint); err != nil {
			return nil, err
		}
		return storageKey(ctx, cfg, data, records)
	case known != key.Fingerprint && cfg.Store.URL != "":
		return nil, errors.New("storage.key is not the key with which the database of store.url was made")
	case known != key.Fingerprint:
		return nil, errors.New(source + " is not the key with which this data folder was made; give that one, or choose another folder with --data-dir")
	}
	return key, nil
}

// collect clears a folder. A bucket is cleared by one node for all, which must know what this one has in its channel.
func (s *storage) collect(ctx context.Context, shelf vault.Shelf, channel *profile.Channel, log *slog.Logger) {
	for ctx.Err() == nil {
		var pinned []string
		for _, blob := range channel.Blobs() {
			pinned = append(pinned, blob.ID)
		}
		var err error
		if folder, alone := shelf.(vault.Folder); alone {
			err = s.collectFolder(ctx, folder, pinned)
		} else {
			err = s.records.Pin(ctx, slices.Compact(slices.Sorted(slices.Values(pinned))))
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

func (s *storage) collectFolder(ctx context.Context, folder vault.Folder, pinned []string) error {
	referenced, err := s.records.Referenced(ctx)
	if err != nil {
		return err
	}
	for _, id := range pinned {
		referenced[id] = true
	}
	return folder.Collect(referenced, time.Now())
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
