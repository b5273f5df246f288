//! The handle that an app holds. Its methods are with the parts that they belong to.

use std::fmt;
use std::sync::Arc;

use shopeazy_core::__private::journal::Failure;
use shopeazy_core::__private::{Cause, SystemClock, WallClock};
use shopeazy_core::Error;

use crate::slot::Books;
use crate::store::{self, Store};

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
    pub(crate) books: Books,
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
            Ok(store) => Ok(Self { books: Books { store, clock: Arc::new(SystemClock) } }),
            Err(cause) => Err(Failure::outside_action("opening the journal", cause)),
        }
    }

    /// A journal of a simulated world.
    #[doc(hidden)]
    pub fn __open_in(store: impl Store + 'static, clock: impl WallClock + 'static) -> Self {
        Self { books: Books { store: Arc::new(store), clock: Arc::new(clock) } }
    }

    /// The same journal, on a machine whose clock is this one.
    #[doc(hidden)]
    pub fn __on_machine(&self, clock: impl WallClock + 'static) -> Self {
        Self { books: Books { clock: Arc::new(clock), ..self.books.clone() } }
    }
}

/// The message does not quote the name, which may unlock a response.
pub(crate) fn check_name(name: &str) -> Result<(), Cause> {
    let why = match name.len() {
        0 => "is empty".to_owned(),
        bytes if bytes > MAX_NAME_BYTES => {
            format!("has {bytes} bytes, over the limit of {MAX_NAME_BYTES}")
        }
        _ if name.contains('\0') => "holds a NUL character".to_owned(),
        _ => return Ok(()),
    };
    Err(Cause::invalid_request(format!("the action's name {why}")))
}

impl fmt::Debug for Journal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Journal").finish_non_exhaustive()
    }
}
