// As known-locks.c. LEDGER: 2 waits of 30 ms in deposit(), behind audit(). RATES, a RwLock: 10 ms in quote() and 10 ms
// in correct(), behind reprice(). All the time one thread waits for a condition, whose counter passes through 2, and
// one for a channel.
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::sync::{mpsc, Condvar, Mutex, RwLock};
use std::{fs, thread, time::Duration};

static LEDGER: Mutex<u64> = Mutex::new(0);
static RATES: RwLock<u64> = RwLock::new(0);
static CLOSING_LOCK: Mutex<()> = Mutex::new(());
static CLOSING: Condvar = Condvar::new();
static WAITER: AtomicI32 = AtomicI32::new(0);
const FUTEX: &str = if cfg!(target_arch = "x86_64") { "202 " } else { "98 " };

extern "C" {
    fn gettid() -> i32;
}

#[inline(never)]
fn announce() {
    WAITER.store(unsafe { gettid() }, SeqCst);
}

fn hold(ms: u64) {
    let call = || fs::read_to_string(format!("/proc/self/task/{}/syscall", WAITER.load(SeqCst)));
    while !call().unwrap_or_default().starts_with(FUTEX) {
        thread::sleep(Duration::from_micros(200));
    }
    WAITER.store(0, SeqCst);
    thread::sleep(Duration::from_millis(ms));
}

#[inline(never)]
fn deposit() {
    announce();
    *LEDGER.lock().unwrap() += 1;
}

#[inline(never)]
fn audit() {
    let guard = LEDGER.lock().unwrap();
    let waiter = thread::spawn(deposit);
    hold(30);
    drop(guard);
    waiter.join().unwrap();
}

#[inline(never)]
fn quote() {
    announce();
    drop(RATES.read().unwrap());
}

#[inline(never)]
fn correct() {
    announce();
    *RATES.write().unwrap() += 1;
}

#[inline(never)]
fn reprice(wait: fn()) {
    let guard = RATES.write().unwrap();
    let waiter = thread::spawn(wait);
    hold(10);
    drop(guard);
    waiter.join().unwrap();
}

#[inline(never)]
fn idle() {
    for _ in 0..3 {
        let guard = CLOSING_LOCK.lock().unwrap();
        announce();
        drop(CLOSING.wait(guard));
    }
}

fn main() {
    let (sender, receiver) = mpsc::channel::<()>();
    let expecting = thread::spawn(move || {
        announce();
        receiver.recv().unwrap()
    });
    hold(0);
    let idler = thread::spawn(idle);
    for _ in 0..2 {
        hold(0);
        CLOSING.notify_one();
    }
    hold(0);
    audit();
    audit();
    reprice(quote);
    reprice(correct);
    CLOSING.notify_one();
    sender.send(()).unwrap();
    idler.join().unwrap();
    expecting.join().unwrap();
}
