package crew

import (
	"slices"
	"sync"
	"testing"
)

func TestAllMembersWorkSideBySide(t *testing.T) {
	c := New(4, 0)
	defer c.Close()
	jobs := make([]int, c.Size())
	for range 100 {
		var started sync.WaitGroup
		started.Add(c.Size())
		c.All(func(member int) {
			started.Done()
			started.Wait()
			jobs[member]++
		})
	}
	if want := []int{100, 100, 100, 100}; !slices.Equal(jobs, want) {
		t.Errorf("the members did %v jobs, want %v", jobs, want)
	}
}

func TestChoresAreDoneOnlyWhileThereIsNothingToReceive(t *testing.T) {
	c, values := New(1, 3), make(chan int, 3)
	for i := range 3 {
		c.Post(func(int) { values <- i })
	}
	for i := range 3 {
		if got, ok := Await(c, values, nil); got != i || !ok || len(c.chores) != 2-i {
			t.Fatalf("received %d, %v with %d chores left, want %d with %d", got, ok, len(c.chores), i, 2-i)
		}
	}
	cancel := make(chan struct{})
	close(cancel)
	if _, ok := Await(c, values, cancel); ok {
		t.Error("received a value that was never sent")
	}
}
