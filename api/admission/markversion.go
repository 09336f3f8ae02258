package admission

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"cartq/pkg/cluster"
)

// rereadMarksAfter bounds how long a change goes unseen if its maker died before announcing it.
const rereadMarksAfter = 15 * time.Second

// markVersion is a document that is rewritten after each change of the marks. It spares
// every API reading them all twice a second, which one DynamoDB partition cannot serve.
type markVersion struct {
	cluster *cluster.Instance
	stored  cluster.Kind[string]
	// read is the version from just before the marks were last read.
	read   []string
	readAt time.Time
}

func newMarkVersion(instance *cluster.Instance) markVersion {
	return markVersion{cluster: instance, stored: cluster.Kind[string]{Documents: instance.Documents, Name: "mark-version", Field: "body"}}
}

func (v *markVersion) announce(ctx context.Context) error {
	if v.cluster.Alone {
		return nil
	}
	return v.stored.Put(ctx, "latest", rand.Text(), time.Time{})
}

// ifChanged calls readMarks, unless they are known to be as they were at its last success.
func (v *markVersion) ifChanged(ctx context.Context, readMarks func(context.Context) error) (err error) {
	now := time.Now()
	var version []string
	if v.cluster.MarksAreAnnounced(now) {
		version, err = v.stored.Values(ctx)
		if err != nil || slices.Equal(version, v.read) && now.Sub(v.readAt) < rereadMarksAfter {
			return err
		}
	}
	if err = readMarks(ctx); err == nil {
		v.read, v.readAt = version, now
	}
	return err
}
