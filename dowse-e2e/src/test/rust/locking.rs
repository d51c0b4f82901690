// Plants a convoy on a Mutex, as incidents.c does.
use std::{io, sync::Mutex, thread, time::Duration};

static LEDGER: Mutex<u32> = Mutex::new(0);

#[inline(never)]
fn quick_customer() {
    *LEDGER.lock().unwrap() += 1;
}

#[inline(never)]
fn slow_holder() -> Vec<thread::JoinHandle<()>> {
    let _guard = LEDGER.lock().unwrap();
    let waiters = (0..3).map(|_| thread::spawn(quick_customer)).collect();
    thread::sleep(Duration::from_millis(100));
    waiters
}

fn main() {
    println!("ready");
    io::stdin().read_line(&mut String::new()).unwrap();
    for _ in 0..5 {
        for waiter in slow_holder() {
            waiter.join().unwrap();
        }
    }
}
