package workers

import (
	"slices"
	"sync"
	"testing"
)

func TestAllWorkersWorkSideBySide(t *testing.T) {
	p := New(4, 0)
	defer p.Close()
	jobs := make([]int, p.Size())
	for range 100 {
		var started sync.WaitGroup
		started.Add(p.Size())
		p.All(func(worker int) {
			started.Done()
			started.Wait()
			jobs[worker]++
		})
	}
	if want := []int{100, 100, 100, 100}; !slices.Equal(jobs, want) {
		t.Errorf("the workers did %v jobs, want %v", jobs, want)
	}
}

func TestASharedJobDoesNotWaitForABusyWorker(t *testing.T) {
	p, begun, finish := New(2, 1), make(chan int), make(chan struct{})
	defer p.Close()
	defer close(finish)
	p.Post(func(worker int) {
		begun <- worker
		<-finish
	})
	<-begun
	parts := make([]int, p.Size())
	for range 100 {
		p.Share(func(part int) { parts[part]++ })
	}
	if want := []int{100, 100}; !slices.Equal(parts, want) {
		t.Errorf("the parts were done %v times, want %v", parts, want)
	}
}

func TestTasksAreDoneOnlyWhileThereIsNothingToReceive(t *testing.T) {
	p, values := New(1, 3), make(chan int, 3)
	for i := range 3 {
		p.Post(func(int) { values <- i })
	}
	for i := range 3 {
		if got, ok := Await(p, values, nil); got != i || !ok || len(p.tasks) != 2-i {
			t.Fatalf("received %d, %v with %d tasks left, want %d with %d", got, ok, len(p.tasks), i, 2-i)
		}
	}
	cancel := make(chan struct{})
	close(cancel)
	if _, ok := Await(p, values, cancel); ok {
		t.Error("received a value that was never sent")
	}
}
