// Spends the time of its calls parked, preempted and in C, and writes how long they took in all to the file "nanos".
// With an argument it is left with one goroutine that waits for ever and one that is in C, and prints "ready".
package main

// #include <unistd.h>
import "C"
import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

var lock sync.Mutex
var nanos atomic.Int64

//go:noinline
func nap() {
	C.usleep(10000)
}

//go:noinline
func hold() {
	lock.Lock()
	time.Sleep(10 * time.Millisecond)
	lock.Unlock()
}

//go:noinline
func handle() {
	began := time.Now()
	hold()
	runtime.Gosched()
	nap()
	nanos.Add(int64(time.Since(began)))
}

//go:noinline
func stay() {
	C.pause()
}

func main() {
	if len(os.Args) > 1 {
		lock.Lock()
		go stay()
		go handle()
		time.Sleep(300 * time.Millisecond)
		fmt.Println("ready")
		fmt.Scanln()
		return
	}
	var group sync.WaitGroup
	for i := 0; i < 20; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			handle()
		}()
	}
	group.Wait()
	os.WriteFile("nanos", []byte(fmt.Sprint(nanos.Load())), 0o600)
}
