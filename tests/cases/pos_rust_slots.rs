// expect: false-sharing Slot steps
// Scoped threads, each with its own element of a Vec.
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[cfg_attr(fixed, repr(align(64)))]
#[derive(Default)]
struct Slot {
    steps: AtomicUsize,
}

fn main() {
    let slots: Vec<Slot> = (0..2).map(|_| Slot::default()).collect();
    std::thread::scope(|scope| {
        for slot in &slots {
            scope.spawn(move || {
                for _ in 0..45_000_000 {
                    slot.steps.fetch_add(1, Relaxed);
                }
            });
        }
    });
}
