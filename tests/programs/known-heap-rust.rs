// leak() keeps 30 MB, and churn() frees its 20 MB.
use std::ptr::read_volatile;

#[inline(never)]
fn leak() -> u8 {
    let block: &mut [u8] = Box::leak(vec![0u8; 1_000_000].into_boxed_slice());
    unsafe { read_volatile(block.as_ptr()) }
}

#[inline(never)]
fn churn() -> u8 {
    let block = vec![1u8; 1_000_000];
    unsafe { read_volatile(block.as_ptr()) }
}

fn main() {
    for round in 0..50 {
        if round < 30 { leak() } else { churn() };
    }
}
