// stacks MODE [MILLISECONDS]: spends 0.2 s of CPU time, or that much, in one kind of Go stack.
package main

import (
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

var sink uint64
var keep []byte
var milliseconds = 200

func innermost(n uint64) {
	for i := uint64(0); i < n; i++ {
		sink += i * sink // the loop
	}
}

func inlined(n uint64) {
	innermost(n) // the inner call
}

//go:noinline
func leaf() {
	inlined(1000000) // the outer call
}

//go:noinline
func deep(levels int) {
	var room [2000]byte
	room[sink%2000] = 1
	if levels == 0 {
		leaf()
	} else {
		deep(levels - 1)
	}
	sink += uint64(room[levels])
}

//go:noinline
func allocate() { keep = make([]byte, 40000) }

var text [4096]byte

//go:noinline
func trace() { sink += uint64(runtime.Stack(text[:], false)) }

//go:noinline
func clock() { sink += uint64(time.Now().UnixNano()) }

//go:noinline
func yield() { runtime.Gosched() }

//go:noinline
func grow() {
	done := make(chan bool)
	go func() { shallow(60); done <- true }()
	<-done
}

//go:noinline
func shallow(levels int) {
	var room [200]byte
	room[sink%200] = 1
	if levels > 0 {
		shallow(levels - 1)
	}
	sink += uint64(room[levels])
}

//go:noinline
func repeat(times int, work func()) {
	for usage := (syscall.Rusage{}); usage.Utime.Nano()+usage.Stime.Nano() < int64(milliseconds)*1e6; syscall.Getrusage(0, &usage) {
		for i := 0; i < times; i++ {
			work()
		}
	}
}

var modes = map[string]func(){}

func main() {
	if len(os.Args) > 2 {
		milliseconds, _ = strconv.Atoi(os.Args[2])
	}
	switch os.Args[1] {
	case "plain":
		repeat(1, leaf)
	case "deep":
		repeat(1, func() { deep(50) })
	case "allocate":
		repeat(100, allocate)
	case "trace":
		repeat(100, trace)
	case "clock":
		repeat(1000, clock)
	case "yield":
		repeat(1000, func() { yield() })
	case "grow":
		repeat(10, grow)
	case "abyss":
		repeat(1, func() { deep(200) })
	default:
		repeat(1, modes[os.Args[1]])
	}
}
