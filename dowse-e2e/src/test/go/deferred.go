// Go describes the results of a function that defers twice, and old versions leave out a parameter called "_".
package main

//go:noinline
func deferred(x int) (n int, ok bool) {
	defer func() { n++ }()
	return x + 1, true
}

//go:noinline
func blank(a, b, c []int, _ int, last int) int {
	return len(a) + len(b) + len(c)
}

func main() {
	n, _ := deferred(1)
	println(n, blank(nil, nil, nil, 5, 6))
}
