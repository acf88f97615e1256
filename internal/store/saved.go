package store

import (
	"context"
	"fmt"
)

// Sealed is the encrypted part of a record, and the blobs that it refers to.
type Sealed struct {
	Body  []byte
	Blobs []string
}

func setRefs(owner string, blobs []string) []statement {
	steps := []statement{do(`DELETE FROM blob_refs WHERE owner = $1`, owner)}
	for _, blob := range blobs {
		steps = append(steps, do(`INSERT INTO blob_refs (owner, blob) VALUES ($1, $2)`, owner, blob))
	}
	return steps
}

// Referenced returns every blob that a record refers to.
func (s *Store) Referenced(ctx context.Context) (map[string]bool, error) {
	blobs, err := selectTexts(ctx, s, `SELECT blob FROM blob_refs`)
	referenced := map[string]bool{}
	for _, blob := range blobs {
		referenced[blob] = true
	}
	return referenced, err
}

// KeyFingerprint is that of the key with which the records were sealed, or empty before any is set.
func (s *Store) KeyFingerprint(ctx context.Context) (string, error) {
	found, err := selectTexts(ctx, s, `SELECT value FROM facts WHERE name = 'key'`)
	return append(found, "")[0], err
}

// SetKeyFingerprint does nothing if one is set.
func (s *Store) SetKeyFingerprint(ctx context.Context, fingerprint string) error {
	return s.changeDurably(ctx, do(`INSERT INTO facts (name, value) VALUES ('key', $1) ON CONFLICT DO NOTHING`, fingerprint))
}

// ProfileName names a profile.
type ProfileName struct{ Project, Name string }

// String is the same for no two profiles, since neither part may hold a slash.
func (p ProfileName) String() string { return "profile/" + p.Project + "/" + p.Name }

// Version is one of a profile's.
type Version struct {
	ProfileName
	Number int64
	Sealed
}

// Label is the same for no two versions.
func (v Version) Label() string { return fmt.Sprint(v.ProfileName, "/", v.Number) }

func (s *Store) versions(ctx context.Context, where string, args ...any) ([]Version, error) {
	return selectAll(ctx, s, func(v *Version) []any { return []any{&v.Project, &v.Name, &v.Number, &v.Body} },
		`SELECT project, name, version, sealed FROM profile_versions WHERE `+where+` ORDER BY project, name, version DESC`, args...)
}

// Versions lists a profile's, newest first, without their Blobs.
func (s *Store) Versions(ctx context.Context, p ProfileName) ([]Version, error) {
	return s.versions(ctx, `project = $1 AND name = $2`, p.Project, p.Name)
}

// VersionsAfter is Versions for the next limit profiles after one, of one project or, if only is empty, of all.
func (s *Store) VersionsAfter(ctx context.Context, only string, after ProfileName, limit int) ([]Version, error) {
	if only > after.Project {
		after = ProfileName{Project: only}
	}
	return s.versions(ctx, `(project, name) IN (SELECT DISTINCT project, name FROM profile_versions
		WHERE (project, name) > ($1, $2) AND ($3 = '' OR project = $3) ORDER BY project, name LIMIT $4)`, after.Project, after.Name, only, limit)
}

// ChangeVersions adds or replaces some of a profile's and removes others, all durably or none.
func (s *Store) ChangeVersions(ctx context.Context, p ProfileName, put, remove []Version) error {
	steps := s.fence(p.String())
	for _, v := range put {
		steps = append(append(steps, do(`INSERT INTO profile_versions (project, name, version, sealed) VALUES ($1, $2, $3, $4)
			ON CONFLICT (project, name, version) DO UPDATE SET sealed = $4`, v.Project, v.Name, v.Number, v.Body)), setRefs(v.Label(), v.Blobs)...)
	}
	for _, v := range remove {
		steps = append(append(steps, do(`DELETE FROM profile_versions WHERE project = $1 AND name = $2 AND version = $3`, v.Project, v.Name, v.Number)), setRefs(v.Label(), nil)...)
	}
	return s.changeDurably(ctx, steps...)
}
