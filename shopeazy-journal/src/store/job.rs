//! A caller's function, on its way to the worker and back.

use std::time::SystemTime;

use shopeazy_core::__private::Cause;
use tokio::sync::{OwnedSemaphorePermit, oneshot};

use super::database::{Key, Row};

/// One for each key, `None` where it is missing.
pub(crate) type Rows = Vec<Option<Row>>;

pub(super) struct Job {
    pub keys: Vec<Key>,
    /// The rows as the caller last saw them, which saves reading them if it is right.
    pub guess: Option<Rows>,
    pub edit: Box<dyn Edit>,
}

pub(super) trait Edit: Send + Sync {
    /// Is called again, on newer rows, if those have changed before the commit.
    fn apply(&mut self, rows: &mut [Option<Row>], now: Option<SystemTime>);

    fn is_awaited(&self) -> bool;

    /// Gives the caller its latest result, with the rows as they now are.
    fn answer(self: Box<Self>, rows: Result<Rows, Cause>);
}

/// Where a result goes. It holds a place in the queue until then.
pub(super) struct Reply<T> {
    pub to: oneshot::Sender<Result<T, Cause>>,
    pub _place: OwnedSemaphorePermit,
}

struct Function<F, T> {
    function: F,
    result: Option<T>,
    reply: Reply<(T, Rows)>,
}

impl Job {
    pub(super) fn new<T: Send + Sync + 'static>(
        (keys, guess): (Vec<Key>, Option<Rows>),
        function: impl FnMut(&mut [Option<Row>], Option<SystemTime>) -> T + Send + Sync + 'static,
        reply: Reply<(T, Rows)>,
    ) -> Self {
        Self { keys, guess, edit: Box::new(Function { function, result: None, reply }) }
    }
}

impl<F, T> Edit for Function<F, T>
where
    F: FnMut(&mut [Option<Row>], Option<SystemTime>) -> T + Send + Sync,
    T: Send + Sync,
{
    fn apply(&mut self, rows: &mut [Option<Row>], now: Option<SystemTime>) {
        self.result = Some((self.function)(rows, now));
    }

    fn is_awaited(&self) -> bool {
        !self.reply.to.is_closed()
    }

    fn answer(self: Box<Self>, rows: Result<Rows, Cause>) {
        match (rows, self.result) {
            (Ok(rows), Some(result)) => _ = self.reply.to.send(Ok((result, rows))),
            (Err(cause), _) => _ = self.reply.to.send(Err(cause)),
            (Ok(_), None) => {}
        }
    }
}
