// A method that is inlined into a trait's implementation.
struct Counter(u64);

trait Work {
    fn work(&mut self, rounds: u64);
}

impl Counter {
    #[inline(always)]
    fn step(&mut self, i: u64) {
        self.0 = unsafe { std::ptr::read_volatile(&(self.0.wrapping_mul(i) ^ 5)) };
    }
}

impl Work for Counter {
    #[inline(never)]
    fn work(&mut self, rounds: u64) {
        for i in 0..rounds {
            self.step(i);
        }
    }
}

fn main() {
    Counter(1).work(std::env::args().count() as u64);
}
