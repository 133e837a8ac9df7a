// Rust's own locks and channels, which wait through syscall(), and a panic in a thread.
use std::sync::{mpsc, Mutex};
use std::{thread, time::Duration};

static TOTAL: Mutex<u32> = Mutex::new(0);

#[inline(never)]
fn receive(from: mpsc::Receiver<u32>) {
    for value in from {
        *TOTAL.lock().unwrap() += value;
    }
}

fn main() {
    let (to, from) = mpsc::channel();
    let receiver = thread::spawn(move || receive(from));
    for value in 0..10 {
        thread::sleep(Duration::from_millis(5));
        to.send(value).unwrap();
    }
    drop(to);
    receiver.join().unwrap();
    std::panic::set_hook(Box::new(|_| {}));
    let panicked = thread::spawn(|| panic!()).join().is_err();
    println!("{} {}", TOTAL.lock().unwrap(), panicked);
}
