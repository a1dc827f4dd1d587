// Four workers look up routes in a table that is seldom written, each under its shard of the lock.
use crossbeam_utils::sync::ShardedLock;
use std::thread;

const WORKERS: usize = 4;
const ROUTES: usize = 256;
const LOOKUPS: usize = 80_000_000;
const LOOKUPS_PER_UPDATE: usize = 1_000_000;

fn route(table: &ShardedLock<Vec<usize>>) -> usize {
    let mut delivered = 0;
    for packet in 0..LOOKUPS {
        let address = packet % ROUTES;
        if packet % LOOKUPS_PER_UPDATE == 0 {
            table.write().unwrap()[address] += ROUTES;
        }
        let gateway = table.read().unwrap()[address];
        delivered += usize::from(gateway % ROUTES == address);
    }
    delivered
}

fn main() {
    let table = ShardedLock::new((0..ROUTES).collect());
    thread::scope(|scope| {
        let workers = [(); WORKERS].map(|_| scope.spawn(|| route(&table)));
        for worker in workers {
            assert_eq!(worker.join().unwrap(), LOOKUPS);
        }
    });
}
