//! A list, read item by item.

#[cfg(feature = "blocking")]
mod blocking;
mod counted;
mod pointers;
mod position;

use std::borrow::Cow;
use std::collections::VecDeque;
use std::fmt;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use futures_core::{FusedStream, Stream};
use serde::de::DeserializeOwned;

#[cfg(feature = "blocking")]
pub use self::blocking::BlockingItems;
use self::position::Position;
use crate::call::{Call, Response};
use crate::cause::{Cause, ErrorKind};
use crate::error::Error;
use crate::json;
use crate::model::{Decode, Decoded};
use crate::paging::Paging;
use crate::safety::Safety;
use crate::transport::BoxFuture;

/// The response of a generated operation that is one page of a list, for the call's `items`.
pub trait Page {
    /// What the list is of.
    type Item: Decode;
}

impl<T: Decode> Page for Vec<T> {
    type Item = T;
}

impl<P: Page> Page for Option<P> {
    type Item = P::Item;
}

/// The items of a list, from [`Call::paginate`]. It is also a `Stream`.
///
/// A page is fetched only when its first item is asked for, with the call's retry policy. Items are
/// not kept once they are given. An error ends the list.
#[must_use = "a list does nothing until its items are asked for"]
pub struct Items<T> {
    call: Call<Bytes>,
    decode: fn(&[u8]) -> Result<T, Cause>,
    /// The text of the current page's items that have not been given.
    ready: VecDeque<Bytes>,
    /// The current page, for an error to show.
    page: Option<Response<Bytes>>,
    then: Then,
}

/// What follows the items that are ready.
enum Then {
    Fetch(Box<Position>),
    Await(Box<Position>, BoxFuture<'static, Result<Response<Bytes>, Error>>),
    Fail(Cause),
    End,
}

impl<T, Kind> Call<T, Kind> {
    /// Reads this call as the first page of a list of `Item`s. Only a read can be paged.
    ///
    #[doc = example!()]
    /// # use shopeazy_fake::{Endpoint, Reply};
    /// # fake.add_endpoint(Endpoint::storefront(Method::GET, "/your/list"));
    /// # fake.respond("GET /your/list", |request, _| Reply::new(StatusCode::OK, match &*request.query {
    /// #     "" => serde_json::json!({"data": [1, 2], "nextCursor": "b"}),
    /// #     _ => serde_json::json!({"data": [3]}),
    /// # }));
    /// let paging = Paging::items_at("/data").cursor("cursor", "/nextCursor");
    /// let mut numbers = shop.get("/your/list").retry(&RetryPolicy::default()).paginate::<u32>(paging);
    ///
    /// let mut sum = 0;
    /// while let Some(number) = numbers.next().await {
    ///     sum += number?;
    /// }
    /// assert_eq!((sum, fake.requests().len()), (6, 2));
    /// # Ok(()) }
    /// ```
    pub fn paginate<Item: DeserializeOwned>(self, paging: Paging) -> Items<Item> {
        Items::new(self.for_pages(), Some(paging), json::read)
    }
}

impl<P: Page> Call<P> {
    /// The items of this page and of all later ones, for an operation whose docs say that it pages.
    /// For any other, the list is one [`InvalidRequest`](crate::ErrorKind::InvalidRequest).
    pub fn items(self) -> Items<P::Item> {
        let paging = self.request().paging.map(|paging| paging());
        Items::new(self.for_pages(), paging, |item| json::read(item).map(|Decoded(item)| item))
    }
}

impl<T> Items<T> {
    fn new(
        call: Call<Bytes>,
        paging: Option<Paging>,
        decode: fn(&[u8]) -> Result<T, Cause>,
    ) -> Self {
        let start = match paging {
            _ if call.request().safety != Safety::Read => {
                Err(Cause::invalid_request("only a read can be paged"))
            }
            None => {
                Err(Cause::invalid_request("it is not known how this pages, so use `paginate`"))
            }
            Some(paging) => Position::start(paging, call.request()),
        };
        let then = start.map_or_else(Then::Fail, |position| Then::Fetch(position.into()));
        Self { call, decode, ready: VecDeque::new(), page: None, then }
    }

    /// The next item, or `None` at the end. Dropping this future loses nothing.
    ///
    /// # Errors
    ///
    /// Any error of a page's call. [`Decode`](crate::ErrorKind::Decode) for an item that is not a `T`,
    /// or a page that does not fit the [`Paging`], repeats, follows 1,000 empty ones, or shows that
    /// items may have been skipped.
    pub async fn next(&mut self) -> Option<Result<T, Error>> {
        poll_fn(|context| Pin::new(&mut *self).poll_next(context)).await
    }

    /// The next item of the page that has been fetched.
    fn next_ready(&mut self) -> Option<Result<T, Error>> {
        let item = self.ready.pop_front()?;
        Some((self.decode)(&item).map_err(|cause| self.fail(cause)))
    }

    fn take_page(
        &mut self,
        mut position: Box<Position>,
        response: Response<Bytes>,
    ) -> Result<Then, Cause> {
        let body = &self.page.insert(response).value;
        let body = match json::mended(body) {
            Cow::Borrowed(part) => body.slice_ref(part.as_bytes()),
            Cow::Owned(mended) => mended.into(),
        };
        let page = position.read(&body)?;
        self.ready.extend(page.items.iter().map(|item| body.slice_ref(item.get().as_bytes())));
        if !page.goes_on? {
            return Ok(Then::End);
        }
        let (request, base_url) = self.call.request_mut();
        position.aim(request, base_url)?;
        Ok(Then::Fetch(position))
    }

    fn fail(&mut self, cause: Cause) -> Error {
        (self.ready, self.then) = (VecDeque::new(), Then::End);
        self.call.failed(cause, self.page.take())
    }
}

impl<T> Stream for Items<T> {
    type Item = Result<T, Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        loop {
            if let Some(item) = self.next_ready() {
                return Poll::Ready(Some(item));
            }
            self.then = match std::mem::replace(&mut self.then, Then::End) {
                Then::End => return Poll::Ready(None),
                Then::Fail(cause) => return Poll::Ready(Some(Err(self.fail(cause)))),
                Then::Fetch(position) => Then::Await(position, self.call.clone().into_future()),
                Then::Await(position, mut page) => match page.as_mut().poll(context) {
                    Poll::Ready(page) => self.take_page(position, page?).unwrap_or_else(Then::Fail),
                    Poll::Pending => {
                        self.then = Then::Await(position, page);
                        return Poll::Pending;
                    }
                },
            };
        }
    }
}

impl<T> FusedStream for Items<T> {
    fn is_terminated(&self) -> bool {
        self.ready.is_empty() && matches!(self.then, Then::End)
    }
}

impl<T> fmt::Debug for Items<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Items").field("call", &self.call).finish_non_exhaustive()
    }
}

fn bad_page(why: impl fmt::Display) -> Cause {
    Cause::new(ErrorKind::Decode, format!("a page {why}"))
}
