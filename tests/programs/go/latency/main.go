// Calls of known number and least length, in goroutines whose stacks move and which change threads.
package main

import (
	"fmt"
	"sync"
	"time"
)

//go:noinline
func descend(depth int) int {
	var room [200]int

	room[depth] = depth
	if depth == 1 {
		time.Sleep(2 * time.Millisecond)
		return 1
	}
	return descend(depth-1) + room[depth]
}

func main() {
	var all sync.WaitGroup

	for i := 0; i < 8; i++ {
		all.Add(1)
		go func() {
			defer all.Done()
			descend(50)
		}()
	}
	all.Wait()
	fmt.Println("done")
}
