package scratch

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

func newTable(t *testing.T, valueSize int) *Table {
	t.Helper()
	table, err := NewTable(valueSize)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(table.Close)
	return table
}

func TestATableHoldsWhatAMapWould(t *testing.T) {
	random, table, want := rand.New(rand.NewPCG(1, 2)), newTable(t, 3), map[string][3]byte{}
	for range 60_000 { // of which about a thousand keys share a bucket
		n := random.IntN(50_000)
		key := strings.Repeat(fmt.Sprint(n, " "), n%5)
		table.Update(key, func(value []byte) {
			if before := want[key]; !bytes.Equal(value, before[:]) {
				t.Fatalf("%q has %v, want %v", key, value, before)
			}
			value[random.IntN(3)] = byte(random.Int())
			want[key] = [3]byte(value)
		})
	}
	got, entries := map[string][3]byte{}, 0
	for key, value := range table.All() {
		got[key], entries = [3]byte(value), entries+1
	}
	if table.Err() != nil || entries != len(want) || !maps.Equal(got, want) {
		t.Errorf("got %d entries and %v, want the map's %d", entries, table.Err(), len(want))
	}
}

func TestATableThatLostItsFileSaysSo(t *testing.T) {
	for name, use := range map[string]func(*Table){
		"an update": func(table *Table) { table.Update("kept", func([]byte) { t.Error("got a value") }) },
		"a listing": func(table *Table) {
			for key := range table.All() {
				t.Errorf("got %q", key)
			}
		},
	} {
		table := newTable(t, 8)
		table.Update("kept", func([]byte) {})
		if err := table.file.Truncate(entryHeader + 4); err != nil {
			t.Fatal(err)
		}
		if use(table); table.Err() == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func TestATableLeavesNoFile(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	newTable(t, 1).Close()
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("got %v and %v", left, err)
	}
}

func TestAFailureOfTheFileNamesTheSettingThatPlacesIt(t *testing.T) {
	write := func(file *os.File) error {
		_ = file.Close()
		_, err := file.WriteString("x")
		return err
	}
	for step, err := range map[string]error{
		"write": Pass(write, nil),
		"seek":  Pass((*os.File).Close, nil),
		"read":  Pass((*os.File).Sync, func(file io.ReadSeeker) error { return write(file.(*os.File)) }),
	} {
		if !strings.Contains(fmt.Sprint(err), "TMPDIR") {
			t.Errorf("%s: got %v", step, err)
		}
	}
}
