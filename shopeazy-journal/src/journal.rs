//! The public methods.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;
use shopeazy_core::__private::journal::{Failure, Owner, Write};
use shopeazy_core::__private::{ApiClient, Cause, Decoder, SystemClock, WallClock, unix_seconds};
use shopeazy_core::{Call, Error, Response, RetryPolicy};

use crate::once::send::{Action, Loaded};
use crate::record::entry::State;
use crate::record::rules;
use crate::store::{self, Listed, Store};

/// The longest name of an action, in bytes of UTF-8.
pub const MAX_NAME_BYTES: usize = 512;

/// A record of named actions in your database, by which each happens once. Open one and clone it:
/// clones share a pool of connections.
///
/// A name is any text of 1 to [`MAX_NAME_BYTES`] bytes without a NUL.
///
/// ```
/// use shopeazy_fake::FakeShopEazy;
/// use shopeazy_journal::Journal;
/// use storefront_client::Client;
/// use storefront_client::models::{Customer, NewOrder, OrderLine};
///
/// # #[tokio::main] async fn main() -> Result<(), shopeazy_journal::Error> {
/// let fake = FakeShopEazy::start().await;
/// let shop = Client::builder("sez_pub_test").base_url(fake.url()).build()?;
/// let journal = Journal::open("sqlite::memory:").await?;
/// let input = NewOrder::new(vec![OrderLine::new("item_456", 1)], Customer::new("Sipho Dlamini"));
///
/// let first = journal.once("cart-17/order", shop.orders().create(&input)).await?;
/// let again = journal.once("cart-17/order", shop.orders().create(&input)).await?;
/// assert_eq!((&first.id, again.replayed()), (&again.id, true));
/// assert_eq!(fake.requests().len(), 1);
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Journal {
    pub(crate) store: Arc<dyn Store>,
    clock: Arc<dyn WallClock>,
}

/// An action in doubt, from [`Journal::unfinished`]. Another process may still be running it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unfinished {
    name: String,
    operation: String,
    age: Duration,
}

impl Journal {
    /// Opens `sqlite://shop.db` or `postgres://user:password@host/database`, and creates the file
    /// and the tables if they are missing. Any number of processes may do so at once.
    ///
    /// `sqlite::memory:` is for tests: it ends with the process.
    ///
    /// # Errors
    ///
    /// [`InvalidConfig`](crate::ErrorKind::InvalidConfig) for a bad URL, or one whose feature is
    /// off. [`Storage`](crate::ErrorKind::Storage) if the database cannot be used or has a newer
    /// schema. It is then left as it was. No error shows the URL.
    pub async fn open(url: impl AsRef<str>) -> Result<Self, Error> {
        match store::open(url.as_ref()).await {
            Ok(store) => Ok(Self { store, clock: Arc::new(SystemClock) }),
            Err(cause) => Err(Failure::outside_action("opening the journal", cause)),
        }
    }

    /// A journal of a simulated world.
    #[doc(hidden)]
    pub fn __open_in(store: impl Store + 'static, clock: impl WallClock + 'static) -> Self {
        Self { store: Arc::new(store), clock: Arc::new(clock) }
    }

    /// Does a keyed write once under `name`, and returns what the call would.
    ///
    /// | The action | The same request | A changed request, such as another card |
    /// |---|---|---|
    /// | Is new, or has done nothing | Is sent under the call's own key | The same |
    /// | Is in doubt | Is sent under the first key | The same, unless either is an upload. On `idempotency_key_reused`, call [`finish`](Self::finish) |
    /// | Is in doubt, and 23 hours old | `KeyExpired`, until you [`forget`](Self::forget) it | The same |
    /// | Is done | Gives the stored response, `replayed()` | `CheckFirst` |
    /// | Is of another API, base URL, owner or operation | `CheckFirst` | The same |
    ///
    /// Dropping the future is like a crash: the action stays in doubt.
    ///
    /// # Errors
    ///
    /// Those of the call, with the doubt of the whole action. After any of them it is safe to call
    /// `once` again with the same name. Do not use `correcting` or `in_doubt` here.
    ///
    /// [`InvalidRequest`](crate::ErrorKind::InvalidRequest) for a bad name, a read, an unkeyed
    /// write, or a call that was sent, saved, resumed or put in doubt outside the journal.
    ///
    /// [`Storage`](crate::ErrorKind::Storage) if the database fails before the send, which is then
    /// not made, or after a failure, which is then not shown. After a success you get the response.
    pub async fn once<T, Kind>(
        &self,
        name: impl AsRef<str>,
        call: Call<T, Kind>,
    ) -> Result<Response<T>, Error> {
        match (self.action(name.as_ref()), Write::take(call)) {
            (Ok(action), Ok(write)) => action.once(write).await,
            (_, Err((failure, true))) => Err(failure.judge(true)),
            (Ok(action), Err((failure, false))) => Err(action.not_sent(failure).await),
            (Err(cause), Err((failure, false))) => Err(failure.with_cause(cause).judge(false)),
            (Err(cause), Ok(write)) => {
                Err(Failure::new(write.operation().clone(), cause).judge(false))
            }
        }
    }

    /// The actions in doubt, oldest first, of all tenants. Some may be running now.
    ///
    /// # Errors
    ///
    /// [`Storage`](crate::ErrorKind::Storage).
    pub async fn unfinished(&self) -> Result<Vec<Unfinished>, Error> {
        let listed = self.store.unfinished().await;
        let listed =
            listed.map_err(|cause| Failure::outside_action("listing the journal", cause))?;
        let now = self.now();
        let describe = |(name, operation, first_sent): Listed| {
            let age = now.saturating_sub(first_sent.try_into().unwrap_or_default());
            Unfinished { name, operation, age: Duration::from_secs(age) }
        };
        Ok(listed.into_iter().map(describe).collect())
    }

    /// Settles an action in doubt by resending its requests, the latest first. **This does the
    /// write if it has not happened**, so call it only for an action that should still happen.
    ///
    /// It does not resend a request from before a decline, unless the server has since said that
    /// some request holds the key. So a card is not charged after the shopper saw it declined.
    ///
    /// Gives the JSON of the response, also of an action that is already done, or `null` if it is
    /// not JSON. [`response`](Self::response) gives it as a type.
    ///
    /// # Errors
    ///
    /// As for [`once`](Self::once), and [`InvalidRequest`](crate::ErrorKind::InvalidRequest) if
    /// there is nothing that may be resent.
    pub async fn finish(
        &self,
        client: &impl ApiClient,
        name: impl AsRef<str>,
        policy: &RetryPolicy,
    ) -> Result<Response<Value>, Error> {
        const OPERATION: &str = "finishing an action";
        let action = self
            .action(name.as_ref())
            .map_err(|cause| Failure::outside_action(OPERATION, cause))?;
        action.finish(client.core(), policy).await
    }

    /// The stored response of an action, or `None` unless it is done. Nothing is sent.
    ///
    /// # Errors
    ///
    /// [`InvalidRequest`](crate::ErrorKind::InvalidRequest) for a bad name or another owner's,
    /// [`Decode`](crate::ErrorKind::Decode) if it is not a `T`, and
    /// [`Storage`](crate::ErrorKind::Storage).
    pub async fn response<T: DeserializeOwned>(
        &self,
        client: &impl ApiClient,
        name: impl AsRef<str>,
    ) -> Result<Option<Response<T>>, Error> {
        const OPERATION: &str = "reading a stored response";
        let action = self
            .action(name.as_ref())
            .map_err(|cause| Failure::outside_action(OPERATION, cause))?;
        let client = client.core();
        let stored = async {
            let Some(Loaded { entry, .. }) = action.load().await? else { return Ok(None) };
            rules::check_owner(&entry, &Owner::of(client, None).await?)?;
            match &entry.state {
                State::Done(done) => Ok(Some((done.response.replay()?, entry.key))),
                State::InDoubt(_) => Ok(None),
            }
        };
        let stored = stored.await.map_err(|cause| Failure::new(OPERATION, cause).judge(true))?;
        let decoded =
            stored.map(|(stored, key)| Decoder::chosen().replay(OPERATION, stored, &key, 0));
        decoded.transpose().map_err(|failure| failure.judge(true))
    }

    /// Deletes an action's entry, **so that its name can write again**. Use it after a person has
    /// checked what happened. Returns whether there was an entry.
    ///
    /// # Errors
    ///
    /// [`InvalidRequest`](crate::ErrorKind::InvalidRequest) for a bad name, or an action in doubt
    /// whose key has not expired, and [`Storage`](crate::ErrorKind::Storage).
    pub async fn forget(&self, name: impl AsRef<str>) -> Result<bool, Error> {
        const OPERATION: &str = "forgetting an action";
        let failed = |cause| Failure::outside_action(OPERATION, cause);
        let name = self.action(name.as_ref()).map_err(failed)?.name;
        // By the row alone, so that a damaged entry can be forgotten too.
        while let Some(row) = self.store.load(name).await.map_err(failed)? {
            let first_sent = row.first_sent.try_into().unwrap_or_default();
            rules::check_forgettable(first_sent, row.finished.is_some(), self.now())
                .map_err(|cause| Failure::new(OPERATION, cause).judge(true))?;
            if self.store.delete(name, row.revision).await.map_err(failed)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Deletes the actions that were done more than `older_than` ago, and returns how many. An
    /// action in doubt is never deleted.
    ///
    /// **A pruned name can write again**, so the age must exceed the time in which your app can
    /// repeat a name.
    ///
    /// # Errors
    ///
    /// [`InvalidRequest`](crate::ErrorKind::InvalidRequest) for an age under 24 hours, and
    /// [`Storage`](crate::ErrorKind::Storage), by when some may have been deleted.
    pub async fn prune(&self, older_than: Duration) -> Result<u64, Error> {
        let failed = |cause| Failure::outside_action("pruning the journal", cause);
        let before = rules::prune_before(older_than, self.now()).map_err(failed)?;
        let mut pruned = 0;
        loop {
            match self.store.prune_some(before.cast_signed()).await.map_err(failed)? {
                0 => return Ok(pruned),
                some => pruned += some,
            }
        }
    }

    pub(crate) fn now(&self) -> u64 {
        unix_seconds(self.clock.now())
    }

    /// The message does not quote the name, which may unlock a response.
    fn action<'a>(&'a self, name: &'a str) -> Result<Action<'a>, Cause> {
        let why = match name.len() {
            0 => "is empty".to_owned(),
            bytes if bytes > MAX_NAME_BYTES => {
                format!("has {bytes} bytes, over the limit of {MAX_NAME_BYTES}")
            }
            _ if name.contains('\0') => "holds a NUL character".to_owned(),
            _ => return Ok(Action { journal: self, name }),
        };
        Err(Cause::invalid_request(format!("the action's name {why}")))
    }
}

impl Unfinished {
    /// The name that it was given in [`Journal::once`].
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its operation, such as `orders.pay`.
    pub fn operation(&self) -> &str {
        &self.operation
    }

    /// The time since its key was first sent. After 23 hours it can no longer be finished.
    pub fn age(&self) -> Duration {
        self.age
    }
}

impl fmt::Debug for Journal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Journal").finish_non_exhaustive()
    }
}
