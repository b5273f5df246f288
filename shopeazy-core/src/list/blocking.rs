//! A list for code that is not async.

use futures_core::FusedStream;

use super::Items;
use crate::error::Error;
use crate::runtime::Background;

/// [`Items`] as an `Iterator`, which blocks while it fetches a page.
#[derive(Debug)]
#[must_use = "a list does nothing until its items are asked for"]
pub struct BlockingItems<T>(Items<T>);

impl<T> Items<T> {
    /// The same list as an `Iterator` that blocks. Needs the feature `blocking`.
    pub fn blocking(self) -> BlockingItems<T> {
        BlockingItems(self)
    }
}

impl<T: Send> Iterator for BlockingItems<T> {
    type Item = Result<T, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.0.is_terminated() {
            return None;
        }
        self.0.next_ready().or_else(|| match Background::for_call() {
            Ok(background) => background.block_on(self.0.next()),
            Err(cause) => Some(Err(self.0.fail(cause))),
        })
    }
}
