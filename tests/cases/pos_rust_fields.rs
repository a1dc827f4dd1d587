// expect: false-sharing Metrics frames_in frames_out
// Two atomics in a struct behind an Arc.
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::Arc;

#[cfg_attr(fixed, repr(align(64)))]
#[derive(Default)]
struct Counter(AtomicU64);

#[derive(Default)]
#[repr(align(16))]
struct Metrics {
    frames_in: Counter,
    frames_out: Counter,
}

#[inline(never)]
fn count(metrics: &Metrics, inbound: bool) {
    for _ in 0..45_000_000 {
        if inbound {
            metrics.frames_in.0.fetch_add(1, Relaxed);
        } else {
            metrics.frames_out.0.fetch_add(1, Relaxed);
        }
    }
}

fn main() {
    let metrics = Arc::new(Metrics::default());
    let other = Arc::clone(&metrics);
    let thread = std::thread::spawn(move || count(&other, true));
    count(&metrics, false);
    thread.join().unwrap();
}
