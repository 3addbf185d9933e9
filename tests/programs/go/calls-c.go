// Built with stacks.go and calls-c.c, it adds modes that pass through C.
package main

// void c_entry(void);
// void c_calls_back(void);
// void c_hides_entry(void);
// void c_hides_callback(void);
import "C"

//go:noinline
func callC() { C.c_entry() }

//go:noinline
func callBack() { C.c_calls_back() }

//go:noinline
func callHiddenC() { C.c_hides_entry() }

//go:noinline
func callBackHidden() { C.c_hides_callback() }

//export calledBack
func calledBack() { leaf() }

func init() {
	modes["c"] = callC
	modes["callback"] = callBack
	modes["hidden-c"] = callHiddenC
	modes["hidden-callback"] = callBackHidden
}
