// A producer hands numbers to a consumer through a bounded queue.
use crossbeam_queue::ArrayQueue;
use std::sync::Arc;
use std::thread;

const ITEMS: u64 = 28_000_000;

// Spinning in place of yielding keeps the threads on the same slots, which hides most of the gain.
fn produce(queue: &ArrayQueue<u64>) {
    for item in 0..ITEMS {
        while queue.push(item).is_err() {
            thread::yield_now();
        }
    }
}

fn consume(queue: &ArrayQueue<u64>) -> u64 {
    let mut sum = 0;
    for _ in 0..ITEMS {
        sum += loop {
            match queue.pop() {
                Some(item) => break item,
                None => thread::yield_now(),
            }
        };
    }
    sum
}

fn main() {
    let queue = Arc::new(ArrayQueue::new(1024));
    let producer = thread::spawn({
        let queue = Arc::clone(&queue);
        move || produce(&queue)
    });
    let consumer = thread::spawn(move || consume(&queue));
    producer.join().unwrap();
    assert_eq!(consumer.join().unwrap(), ITEMS * (ITEMS - 1) / 2);
}
