//! A caller's function, on its way to the worker and back.

use std::time::SystemTime;

use shopeazy_core::__private::Cause;
use tokio::sync::{OwnedSemaphorePermit, oneshot};

use super::database::{Key, Row};

/// What a caller takes its row to be. If that is right, a change needs no read before it.
#[derive(Clone)]
pub(crate) enum Guess {
    None,
    Missing,
    Row(Row),
}

pub(super) struct Job {
    pub key: Key,
    pub guess: Guess,
    pub edit: Box<dyn Edit>,
}

pub(super) trait Edit: Send + Sync {
    /// Is called again, on the newer row, if that has changed before the commit.
    fn apply(&mut self, row: &mut Option<Row>, now: Option<SystemTime>);

    /// `false` once its caller has given up.
    fn is_wanted(&self) -> bool;

    /// Gives the caller its latest result, unless the commit failed.
    fn answer(self: Box<Self>, commit: Result<(), Cause>);
}

/// Where a result goes. It holds a place in the queue until then.
pub(super) struct Reply<T> {
    pub to: oneshot::Sender<Result<T, Cause>>,
    pub _place: OwnedSemaphorePermit,
}

struct Function<F, T> {
    function: F,
    result: Option<T>,
    reply: Option<Reply<T>>,
}

impl Job {
    pub(super) fn new<T: Send + Sync + 'static>(
        key: Key,
        guess: Guess,
        function: impl FnMut(&mut Option<Row>, Option<SystemTime>) -> T + Send + Sync + 'static,
        reply: Option<Reply<T>>,
    ) -> Self {
        Self { key, guess, edit: Box::new(Function { function, result: None, reply }) }
    }
}

impl<F, T> Edit for Function<F, T>
where
    F: FnMut(&mut Option<Row>, Option<SystemTime>) -> T + Send + Sync,
    T: Send + Sync,
{
    fn apply(&mut self, row: &mut Option<Row>, now: Option<SystemTime>) {
        self.result = Some((self.function)(row, now));
    }

    fn is_wanted(&self) -> bool {
        self.reply.as_ref().is_none_or(|reply| !reply.to.is_closed())
    }

    fn answer(self: Box<Self>, commit: Result<(), Cause>) {
        let Self { reply, result, .. } = *self;
        if let Some((reply, result)) = reply.zip(commit.map(|()| result).transpose()) {
            let _ = reply.to.send(result);
        }
    }
}
