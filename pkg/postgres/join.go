package postgres

import (
	"context"
	"crypto/pbkdf2"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"cartq/pkg/schema"
)

// keyDigests stands for an instance's keys, by the name of their setting.
type keyDigests map[string][]string

// digestRounds slows a reader of the database who guesses at a weak key.
const digestRounds = 20_000

func digestKeys(keys map[string][]string) keyDigests {
	digests := keyDigests{}
	for setting, keys := range keys {
		digests[setting] = slices.Sorted(slices.Values(column(keys, func(key string) string {
			digest, _ := pbkdf2.Key(sha256.New, key, []byte("cartq instance keys"), digestRounds, 16) // fails only on other lengths
			return hex.EncodeToString(digest)
		})))
	}
	return digests
}

// Join adds this instance to those that are running. It refuses if it shares no
// key with one of them, as a client would then be let in by only some.
func (s *Store) Join(ctx context.Context) error {
	// Announcing itself before it looks lets two that start together see each other.
	if _, err := s.renew(ctx, false); err != nil {
		return err
	}
	err := schema.Each(ctx, s.db, func(rows *sql.Rows) error {
		var name string
		var keys []byte
		var theirs keyDigests
		if err := rows.Scan(&name, &keys); err != nil {
			return err
		}
		return errors.Join(json.Unmarshal(keys, &theirs), s.compareKeys(name, theirs))
	}, "SELECT name, keys FROM cartq_instances WHERE id <> $1 AND id IN (SELECT instance FROM cartq_sessions)", s.db.instance)
	if err != nil {
		s.leave(ctx)
		return err
	}
	close(s.joined)
	return nil
}

func (s *Store) compareKeys(other string, theirs keyDigests) error {
	ours := s.keyDigests()
	for _, setting := range slices.Sorted(maps.Keys(ours)) {
		if !slices.ContainsFunc(ours[setting], func(digest string) bool { return slices.Contains(theirs[setting], digest) }) {
			return fmt.Errorf("%w: the keys differ: this instance's %s has no key in common with that of the running instance %q. "+
				"Give every instance the same keys in its environment; one that was given none keeps its own in keys.env in its data folder. "+
				"To change a key, list the old and the new one until all have the new, or stop every instance first", schema.ErrRefused, setting, other)
		}
		if !slices.Equal(ours[setting], theirs[setting]) {
			s.config.Log.Warn("the keys differ in part from another instance's, which is right only while a key is being changed",
				"setting", setting, "other", other)
		}
	}
	return nil
}
