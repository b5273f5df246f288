//! The same methods for an app with no runtime.

#[cfg(feature = "checkout")]
mod checkout;

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;
use shopeazy_core::__private::journal::Failure;
use shopeazy_core::__private::{ApiClient, Background, Cause};
use shopeazy_core::{Call, Error, ErrorKind, Response, RetryPolicy};

use crate::{Journal, JournalBuilder, Status, Unfinished};

/// With the feature `blocking`. One journal can serve blocking and async callers.
impl Journal {
    /// [`open`](Self::open), blocking.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open).
    pub fn open_blocking(url: impl AsRef<str>) -> Result<Self, Error> {
        block_on(Self::open(url.as_ref()))
    }

    /// [`migrate`](Self::migrate), blocking.
    ///
    /// # Errors
    ///
    /// As for [`migrate`](Self::migrate).
    pub fn migrate_blocking(url: impl AsRef<str>) -> Result<(), Error> {
        block_on(Self::migrate(url.as_ref()))
    }

    /// [`close`](Self::close), blocking.
    ///
    /// # Errors
    ///
    /// As for [`close`](Self::close).
    pub fn close_blocking(&self) -> Result<(), Error> {
        block_on(self.close())
    }

    /// [`once`](Self::once), blocking.
    ///
    /// # Errors
    ///
    /// As for [`once`](Self::once).
    pub fn once_blocking<T: Send, Kind: Send>(
        &self,
        name: impl AsRef<str>,
        call: Call<T, Kind>,
    ) -> Result<Response<T>, Error> {
        block_on(self.once(name.as_ref(), call))
    }

    /// [`latest`](Self::latest), blocking.
    ///
    /// # Errors
    ///
    /// As for [`latest`](Self::latest).
    pub fn latest_blocking<T: Send, Kind: Send>(
        &self,
        name: impl AsRef<str>,
        version: u64,
        call: Call<T, Kind>,
    ) -> Result<Option<Response<T>>, Error> {
        block_on(self.latest(name.as_ref(), version, call))
    }

    /// [`unfinished`](Self::unfinished), blocking.
    ///
    /// # Errors
    ///
    /// As for [`unfinished`](Self::unfinished).
    pub fn unfinished_blocking(&self) -> Result<Vec<Unfinished>, Error> {
        block_on(self.unfinished())
    }

    /// [`finish`](Self::finish), blocking.
    ///
    /// # Errors
    ///
    /// As for [`finish`](Self::finish).
    pub fn finish_blocking(
        &self,
        client: &(impl ApiClient + Sync),
        name: impl AsRef<str>,
        policy: &RetryPolicy,
    ) -> Result<Response<Value>, Error> {
        block_on(self.finish(client, name.as_ref(), policy))
    }

    /// [`response`](Self::response), blocking.
    ///
    /// # Errors
    ///
    /// As for [`response`](Self::response).
    pub fn response_blocking<T: DeserializeOwned + Send>(
        &self,
        client: &(impl ApiClient + Sync),
        name: impl AsRef<str>,
    ) -> Result<Option<Response<T>>, Error> {
        block_on(self.response(client, name.as_ref()))
    }

    /// [`forget`](Self::forget), blocking.
    ///
    /// # Errors
    ///
    /// As for [`forget`](Self::forget).
    pub fn forget_blocking(&self, name: impl AsRef<str>) -> Result<bool, Error> {
        block_on(self.forget(name.as_ref()))
    }

    /// [`status`](Self::status), blocking.
    ///
    /// # Errors
    ///
    /// As for [`status`](Self::status).
    pub fn status_blocking(&self, name: impl AsRef<str>) -> Result<Option<Status>, Error> {
        block_on(self.status(name.as_ref()))
    }

    /// [`mark_done`](Self::mark_done), blocking.
    ///
    /// # Errors
    ///
    /// As for [`mark_done`](Self::mark_done).
    pub fn mark_done_blocking(&self, name: impl AsRef<str>) -> Result<(), Error> {
        block_on(self.mark_done(name.as_ref()))
    }

    /// [`inherit`](Self::inherit), blocking.
    ///
    /// # Errors
    ///
    /// As for [`inherit`](Self::inherit).
    pub fn inherit_blocking<Client: ApiClient + Sync>(
        &self,
        new: &Client,
        old: &Client,
    ) -> Result<u64, Error> {
        block_on(self.inherit(new, old))
    }

    /// [`prune`](Self::prune), blocking.
    ///
    /// # Errors
    ///
    /// As for [`prune`](Self::prune).
    pub fn prune_blocking(&self, older_than: Duration) -> Result<u64, Error> {
        block_on(self.prune(older_than))
    }
}

impl JournalBuilder {
    /// [`open`](Self::open), blocking. Needs the feature `blocking`.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open).
    pub fn open_blocking(self) -> Result<Journal, Error> {
        block_on(self.open())
    }
}

fn block_on<T: Send>(work: impl Future<Output = Result<T, Error>> + Send) -> Result<T, Error> {
    // In doubt, since no entry has been seen.
    let failed =
        |why| Failure::new("using the journal", Cause::new(ErrorKind::Storage, why)).judge(true);
    Background::get().map_err(failed)?.block_on(work)
}
