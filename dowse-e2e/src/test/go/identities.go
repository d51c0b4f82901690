// Has goroutines give their own ids, as runtime.Stack prints them, to a function and to syscalls. They outnumber the
// threads, grow their stacks, and reuse the records of those that have ended. One more then sleeps and spins, and its id
// is printed. With an argument, that one first blocks in a read of standard input.
package main

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
)

func ownID() (id int) {
	text := make([]byte, 64)
	fmt.Sscanf(string(text[:runtime.Stack(text, false)]), "goroutine %d", &id)
	return id
}

//go:noinline
func mark(id int) int {
	runtime.Gosched()
	syscall.Getpgid(id)
	return id
}

//go:noinline
func descend(id, depth int) int {
	var padding [256]int
	if depth > 0 {
		padding[depth] = descend(id, depth-1)
		return padding[depth]
	}
	return mark(id)
}

//go:noinline
func rest() {
	syscall.Nanosleep(&syscall.Timespec{Nsec: 20e6}, nil)
}

//go:noinline
func spin() {
	for began := time.Now(); time.Since(began) < 200*time.Millisecond; {
	}
}

func together(count int, work func(id int)) {
	var group sync.WaitGroup
	group.Add(count)
	for i := 0; i < count; i++ {
		go func() {
			defer group.Done()
			work(ownID())
		}()
	}
	group.Wait()
}

func main() {
	for round := 0; round < 5; round++ {
		together(20, func(id int) { descend(id, id%40) })
	}
	together(1, func(id int) {
		fmt.Println(id)
		if len(os.Args) > 1 {
			syscall.Read(0, make([]byte, 1))
		}
		rest()
		spin()
	})
}
