package scratch

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"io"
	"iter"
	"os"
	"slices"
)

// A Table maps keys to values of one size, in a temporary file. It takes 4 MiB of memory, however
// much it holds. After a failure it does nothing, so its answers count only if [Table.Err] is nil.
//
// An entry is the place of the one before it in its bucket, the length of its key, the key and the value.
type Table struct {
	file      *os.File
	discard   func()
	valueSize int
	seed      maphash.Seed
	buckets   []int64 // the place of each one's newest entry; 0 for none
	end       int64
	entry     []byte
	err       error
}

const (
	tableBuckets = 1 << 19
	firstEntry   = 1
	entryHeader  = 8 + 4
)

// NewTable returns an empty table, which the caller must close.
func NewTable(valueSize int) (*Table, error) {
	file, discard, err := create()
	if err != nil {
		return nil, unusable(err)
	}
	return &Table{file: file, discard: discard, valueSize: valueSize, seed: maphash.MakeSeed(), buckets: make([]int64, tableBuckets), end: firstEntry}, nil
}

// Close removes the file.
func (t *Table) Close() { t.discard() }

// Err returns the first failure to read or write the file.
func (t *Table) Err() error {
	if t.err != nil {
		return unusable(t.err)
	}
	return nil
}

// Update lets change alter the value of key, which is all zeros at first.
func (t *Table) Update(key string, change func(value []byte)) {
	bucket := &t.buckets[maphash.String(t.seed, key)%tableBuckets]
	size := entryHeader + len(key) + t.valueSize
	t.entry = slices.Grow(t.entry[:0], size)[:size]
	at := t.find(*bucket, key)
	if t.err != nil {
		return
	}
	if at == 0 {
		binary.BigEndian.PutUint64(t.entry, uint64(*bucket))
		binary.BigEndian.PutUint32(t.entry[8:], uint32(len(key)))
		copy(t.entry[entryHeader:], key)
		clear(t.entry[entryHeader+len(key):])
		at, *bucket, t.end = t.end, t.end, t.end+int64(size)
	}
	change(t.entry[entryHeader+len(key):])
	_, t.err = t.file.WriteAt(t.entry, at)
}

// find follows a bucket from the entry at. It reads that of key into t.entry and returns its place, or 0.
func (t *Table) find(at int64, key string) int64 {
	for ; at != 0 && t.err == nil; at = int64(binary.BigEndian.Uint64(t.entry)) {
		// The file's last entry may be shorter than that of key.
		_, t.err = t.file.ReadAt(t.entry[:min(int64(len(t.entry)), t.end-at)], at)
		if keyLength(t.entry) == len(key) && string(t.entry[entryHeader:][:len(key)]) == key {
			return at
		}
	}
	return 0
}

func keyLength(entry []byte) int { return int(binary.BigEndian.Uint32(entry[8:])) }

// All yields each key and its value, which holds until the next.
func (t *Table) All() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		entries := bufio.NewReader(io.NewSectionReader(t.file, firstEntry, t.end-firstEntry))
		var entry []byte
		read := func(size int) bool {
			entry = slices.Grow(entry[:0], size)[:size]
			_, err := io.ReadFull(entries, entry)
			t.err = cmp.Or(t.err, err)
			return t.err == nil
		}
		for at := int64(firstEntry); at < t.end && read(entryHeader); at += int64(entryHeader + len(entry)) {
			if length := keyLength(entry); !read(length+t.valueSize) || !yield(string(entry[:length]), entry[length:]) {
				return
			}
		}
	}
}
