package stack

import (
	"slices"
	"sync"
	"testing"
)

// Shared is a fixture that lives as long as any test uses it. Tests that call Get
// before t.Parallel all get the same one. The zero value is ready to use.
type Shared[T any] struct {
	mu    sync.Mutex
	users int
	owner *owner
	value T
}

// Get returns the fixture, and calls create if there is none. The cleanups that
// create registers run when the last user ends, and report to that test. So create
// must not keep what ends with its first user: TempDir and Context.
func (s *Shared[T]) Get(t testing.TB, create func(testing.TB) T) T {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users++
	t.Cleanup(func() { s.release(t) })
	if s.users == 1 {
		s.owner = &owner{TB: t}
		s.value = create(s.owner)
	}
	return s.value
}

func (s *Shared[T]) release(t testing.TB) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.users--; s.users == 0 {
		s.owner.TB = t
		for _, cleanup := range slices.Backward(s.owner.cleanups) {
			cleanup()
		}
	}
}

// An owner stands for whichever test creates or ends a fixture.
type owner struct {
	testing.TB
	cleanups []func()
}

func (o *owner) Cleanup(f func()) { o.cleanups = append(o.cleanups, f) }
