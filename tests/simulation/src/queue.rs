//! A journal whose worker is stuck or dead.

use fastrand::Rng;
use futures_util::future::join_all;
use shopeazy_journal::__private::Table;
use shopeazy_journal::{ErrorKind, Journal};
use tokio::time::Instant;

use crate::database::Database;
use crate::world::{Machine, SECOND, World};

fn journal() -> (Journal, impl Future<Output = ()>) {
    Journal::__open_in(
        Database::new(Table::Entries, Rng::with_seed(0), None),
        Machine(World::new([]), 0),
    )
}

#[tokio::test(start_paused = true)]
async fn a_dead_worker_fails_every_caller_at_once() {
    let ((journal, worker), started) = (journal(), Instant::now());
    let (waiting, ()) = tokio::join!(biased; journal.forget("name"), async { drop(worker) });
    for error in [waiting.err(), journal.unfinished().await.err(), journal.close().await.err()] {
        assert!(error.unwrap().to_string().contains("worker has stopped"));
    }
    assert!(started.elapsed().is_zero());
}

#[tokio::test(start_paused = true)]
async fn a_full_queue_refuses_more_and_the_rest_time_out() {
    let ((journal, _stuck), started) = (journal(), Instant::now());
    let results = join_all((0..32_770).map(|_| journal.forget("name"))).await;
    let errors = Vec::from_iter(results.into_iter().map(Result::unwrap_err));
    assert!(errors.iter().all(|error| error.kind() == ErrorKind::Storage));
    assert_eq!(errors.iter().filter(|error| error.to_string().contains("is full")).count(), 2);
    assert_eq!(started.elapsed(), 20 * SECOND);
}
