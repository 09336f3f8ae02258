package sqlite

import (
	"testing"

	"cartq/storedproc/store"
	"cartq/storedproc/store/storetest"
)

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store { return newShelf(t).Store })
}
