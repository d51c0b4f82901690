//! Rust names, values and panics. It prints a line for each call, as truth.h does.
use std::panic;

/// Hides a value from the optimiser.
#[inline(always)]
fn opaque<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}

#[inline(never)]
pub fn parse(n: i64, text: &str) -> i64 {
    n + text.bytes().filter(|&byte| byte != b' ').count() as i64
}

pub mod store {
    pub struct Counter {
        pub total: i64,
    }

    impl Counter {
        #[inline(never)]
        pub fn add(&mut self, n: i64) -> i64 {
            self.total += n; // line add: n
            self.total
        }
    }
}

#[inline(never)]
pub fn widen<T: Into<i64>>(n: T) -> i64 {
    n.into() * 3
}

#[inline(never)]
pub fn risky(n: i64) -> i64 {
    if n % 3 == 0 {
        println!("mycrate::risky {n} abandoned");
        println!("mycrate::passer {n} abandoned");
        panic!("a multiple of three");
    }
    n * 2
}

#[inline(never)]
pub fn passer(n: i64) -> i64 {
    let result = risky(n);
    println!("mycrate::risky {n} {result}");
    result + 1
}

#[inline(never)]
pub fn catcher(n: i64) -> i64 {
    match panic::catch_unwind(|| passer(n)) {
        Ok(result) => {
            println!("mycrate::passer {n} {result}");
            n
        }
        Err(_) => -n,
    }
}

fn main() {
    panic::set_hook(Box::new(|_| {}));
    let mut counter = store::Counter { total: opaque(100) };
    // A &str has no terminator: each of these is followed by the rest of the sentence.
    let sentence = String::from("one two three");
    for n in 1..=opaque(3) {
        let text = &sentence[..n as usize * 3];
        println!("mycrate::parse {n} {}", parse(n, text));
        println!("text \"{text}\"");
        println!("mycrate::store::Counter::add {n} {}", counter.add(n));
        println!("mycrate::widen {} {}", -n, widen(-n as i32));
        println!("mycrate::widen {n} {}", widen(n as u32));
    }
    for n in 1..=opaque(12) {
        println!("mycrate::catcher {n} {}", catcher(n));
    }
}
