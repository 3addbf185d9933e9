// Built with stacks.go and calls-c.c, it adds modes that pass through C.
package main

// void c_entry(void);
// void c_calls_back(void);
import "C"

//go:noinline
func callC() { C.c_entry() }

//go:noinline
func callBack() { C.c_calls_back() }

//export calledBack
func calledBack() { leaf() }

func init() {
	modes["c"] = callC
	modes["callback"] = callBack
}
