// Package scratch holds content in temporary files: until it is known to be whole, or because it is too much for memory.
package scratch

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// create returns a temporary file, and the function that closes and removes it.
func create() (file *os.File, discard func(), err error) {
	if file, err = os.CreateTemp("", "asset-registry-"); err != nil {
		return nil, nil, err
	}
	// Unlinked at once where the system allows, so that a closed pipe leaves nothing behind.
	unlinked := os.Remove(file.Name()) == nil
	return file, func() {
		if _ = file.Close(); !unlinked {
			_ = os.Remove(file.Name())
		}
	}, nil
}

func unusable(err error) error {
	return fmt.Errorf("cannot use a temporary file (TMPDIR says where those go): %w", err)
}

// Pass has fill write a temporary file and then, if that succeeded, has read take it from its start.
func Pass(fill func(*os.File) error, read func(io.ReadSeeker) error) error {
	file, discard, err := create()
	if err != nil {
		return unusable(err)
	}
	defer discard()
	if err = fill(file); err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err == nil {
		err = read(file)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == file.Name() {
		return unusable(err)
	}
	return err
}
