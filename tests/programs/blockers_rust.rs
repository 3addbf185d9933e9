// As blockers.c, through the standard library.
use std::io::Read;
use std::os::unix::net::UnixStream;
use std::sync::{mpsc, Arc, Mutex};
use std::{thread, time::Duration};

#[inline(never)]
fn in_mutex(held: &Mutex<i32>) -> i32 {
    *held.lock().unwrap() + 1
}

#[inline(never)]
fn in_channel(receiver: mpsc::Receiver<i32>) -> i32 {
    receiver.recv().unwrap() + 1
}

#[inline(never)]
fn in_socket(mut stream: UnixStream) -> i32 {
    stream.read_to_end(&mut Vec::new()).unwrap() as i32
}

#[inline(never)]
fn in_sleep() {
    thread::sleep(Duration::from_millis(200));
    println!("slept");
}

fn main() {
    let held = Arc::new(Mutex::new(0));
    let (shared, guard) = (held.clone(), held.lock().unwrap());
    let (sender, receiver) = mpsc::channel();
    let (near, far) = UnixStream::pair().unwrap();
    let threads = [
        thread::spawn(move || in_mutex(&shared)),
        thread::spawn(move || in_channel(receiver)),
        thread::spawn(move || in_socket(far)),
    ];

    in_sleep();
    drop((guard, near));
    sender.send(1).unwrap();
    for thread in threads {
        thread.join().unwrap();
    }
}
