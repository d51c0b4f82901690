// Plants a convoy on a Mutex or on an RWMutex as incidents.c does, or leaves goroutines parked.
package main

import (
	"fmt"
	"os"
	"sync"
	"time"
)

const rounds, waiters = 5, 3

var (
	ledger sync.Mutex
	table  sync.RWMutex
)

func awaitLine() {
	fmt.Println("ready")
	os.Stdin.Read(make([]byte, 1))
}

//go:noinline
func quickCustomer(lock sync.Locker, done *sync.WaitGroup) {
	lock.Lock()
	lock.Unlock()
	done.Done()
}

//go:noinline
func slowHolder(lock, customers sync.Locker) {
	var done sync.WaitGroup
	lock.Lock()
	for i := 0; i < waiters; i++ {
		done.Add(1)
		go quickCustomer(customers, &done)
	}
	time.Sleep(100 * time.Millisecond)
	lock.Unlock()
	done.Wait()
}

//go:noinline
func consumer(queue chan int) {
	<-queue
}

func main() {
	if os.Args[1] == "parked" {
		ledger.Lock()
		go quickCustomer(&ledger, nil)
		for i := 0; i < waiters; i++ {
			go consumer(make(chan int))
		}
		time.Sleep(100 * time.Millisecond)
		awaitLine()
		return
	}
	awaitLine()
	for i := 0; i < rounds; i++ {
		if os.Args[1] == "mutex" {
			slowHolder(&ledger, &ledger)
		} else {
			slowHolder(&table, table.RLocker())
		}
	}
}
