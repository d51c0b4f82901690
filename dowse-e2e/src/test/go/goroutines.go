// Go names, values and moving stacks. It prints a line for each call, as truth.h does.
package main

import (
	"fmt"
	"runtime"
	"sync"
)

var counter int64 = 40

type T struct {
	label string
	base  int
}

//go:noinline
func (p *T) Get(n int) int {
	return p.base + n // line get: n
}

//go:noinline
func greet(n int, name string) int {
	return n + len(name)
}

//go:noinline
func divide(n, by int) (quotient, remainder int) {
	return n / by, n % by
}

// The frame is large, so that the stack is moved several times while calls are open, and the function starts again each
// time. At the bottom the goroutine yields, and may go on in another thread.
//
//go:noinline
func work(n int) int {
	var frame [128]int
	frame[n%128] = n
	result := 1
	if n%100 > 0 {
		result = work(n-1) + frame[n%128]
	} else {
		runtime.Gosched()
		if n%1000 == 0 {
			runtime.GC()
		}
	}
	fmt.Println("main.work", n, result)
	return result
}

//go:noinline
func risky(n int) int {
	if n%3 == 0 {
		fmt.Println("main.risky", n, "abandoned")
		panic("a multiple of three")
	}
	return n * 2
}

//go:noinline
func catcher(n int) (result int) {
	defer func() {
		if recover() != nil {
			result = -n
		}
	}()
	fmt.Println("main.risky", n, risky(n))
	return n
}

func main() {
	t := &T{label: "shelf", base: 1000}
	// A string has no terminator: each of these is followed by the rest of the sentence.
	sentence := fmt.Sprint("one two ", "three")
	for n := 1; n <= 3; n++ {
		counter++
		fmt.Println("main.(*T).Get", n, t.Get(n))
		fmt.Println("main.greet", n, greet(n, sentence[:3*n]))
		fmt.Printf("name %q\n", sentence[:3*n])
		quotient, remainder := divide(10*n, 7)
		fmt.Printf("main.divide {\"quotient\":%d,\"remainder\":%d}\n", quotient, remainder)
	}
	for n := 1; n <= 6; n++ {
		fmt.Println("main.catcher", n, catcher(n))
	}
	var group sync.WaitGroup
	for id := 0; id < 100; id++ {
		group.Add(1)
		go func(id int) {
			defer group.Done()
			work(100*id + 30)
		}(id)
	}
	group.Wait()
}
