package inventory

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"

	"golang.org/x/sync/semaphore"

	"cartq/pkg/cart"
	"cartq/storedproc/catalog"
)

// maxUploadedBytes bounds the temporary files of all imports together.
const maxUploadedBytes = 8 * catalog.MaxBytes

// upload is a file to import. It arrives on disk before it takes its turn, so a
// client that stalls holds up nobody, and holds no memory.
type upload struct {
	file   *os.File
	room   *semaphore.Weighted
	size   int64
	digest []byte
}

// receive takes from room for each byte that it stores, until the upload is discarded.
func receive(body io.Reader, room *semaphore.Weighted) (*upload, error) {
	file, err := os.CreateTemp("", "cartq-import-")
	if err != nil {
		return nil, fmt.Errorf("an import needs a temporary directory that can be written: %w", err)
	}
	u, digest := &upload{file: file, room: room}, sha256.New()
	// With no name, the file goes away even if the process is killed.
	if err = os.Remove(file.Name()); err == nil {
		_, err = io.Copy(io.MultiWriter(u, digest), body)
	}
	if err != nil {
		u.discard()
		return nil, err
	}
	u.digest = digest.Sum(nil)
	return u, nil
}

func (u *upload) Write(p []byte) (int, error) {
	size := int64(len(p))
	if u.size+size > catalog.MaxBytes {
		return 0, cart.Refuse(http.StatusBadRequest, "invalid_import", "the file passes the limit of %d MiB; import it in parts", catalog.MaxBytes>>20)
	}
	if !u.room.TryAcquire(size) {
		return 0, cart.Overloaded(importTurnWait, "other imports are being uploaded")
	}
	u.size += size
	return u.file.Write(p)
}

func (u *upload) content() io.Reader { return io.NewSectionReader(u.file, 0, u.size) }

func (u *upload) discard() {
	_ = u.file.Close() // nothing in it is needed
	u.room.Release(u.size)
}
