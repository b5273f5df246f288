//! `once` and `latest`, which differ only in the version.

use shopeazy_core::__private::Cause;
use shopeazy_core::__private::journal::{Failure, Owner, Untaken, Write};
use shopeazy_core::{Call, Conflict, Error, ErrorKind, Response};
use tracing::Instrument;

use super::doubt::StoredRequest;
use super::entry::Entry;
use super::finish::resend;
use super::rules::{Begun, Intent};
use super::send::{Judged, send};
use super::versions::HeldBack;
use crate::format::{Digest, StoredResponse, damaged};
use crate::journal::Journal;
use crate::lease::Decline;
use crate::name::check_name;
use crate::slot::Slot;
use crate::trace;
use crate::turn::Turn;

impl Journal {
    /// Does a keyed write once under `name`, and returns what the call would. The journal makes the
    /// key, and the call's own is not used.
    ///
    /// | The action | The same request | A changed request, such as another card |
    /// |---|---|---|
    /// | Is new, or has done nothing | Is sent | Is sent |
    /// | Is in doubt | Is sent under the same key | The same, unless either is an upload. On `idempotency_key_reused`, call [`finish`](Self::finish) |
    /// | Is in doubt, and 23 hours old | `KeyExpired`, until you [`forget`](Self::forget) it | The same |
    /// | Is done | Gives the stored response, `replayed()` | [`Changed`](crate::Conflict::Changed) |
    /// | Is of another API, base URL, owner or operation | [`OtherOwner`](crate::Conflict::OtherOwner) or [`OtherOperation`](crate::Conflict::OtherOperation) | The same |
    ///
    /// A name has one sender at a time. A second call waits, and gets the first one's success, or its
    /// decline if both have the same request. Otherwise it takes its turn.
    ///
    /// The time of the call's retry policy starts here, and no request leaves after it has run out.
    /// Dropping the future is like a crash: the action stays in doubt.
    ///
    /// # Errors
    ///
    /// Any error of the call, with the doubt of the whole action. After any of them it is safe to call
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
        let written = self.traced("once", name.as_ref(), None, call).await?;
        // Only a version can be superseded.
        written.ok_or_else(|| Failure::new("once", damaged()).judge(true))
    }

    /// Writes a value that changes, such as a product, so that the highest `version` is the last to
    /// take effect. `name` stands for the fields that are written, so send all of them each time.
    /// `version` must grow with the data, as the time at which you read it does.
    ///
    /// | The version is | It does |
    /// |---|---|
    /// | Lower than one that was written, or may have been | Logs a warning, and gives `None` |
    /// | The same, with the same content | Gives the stored response, or sends again what is in doubt. So a job that failed or was killed is simply run again, on any later day |
    /// | The same, with other content | Sends nothing, and gives [`Changed`](crate::Conflict::Changed) |
    /// | Higher | Waits its turn, and sends once no older copy can still land |
    ///
    /// An older write in doubt is first sent again, since after its 2xx a late copy can only be
    /// replayed. It is resent for at most 15 minutes, and dropped 15 minutes after its last copy that
    /// was not refused.
    ///
    /// A version that the server refuses holds back no other. If one that is too high gets written,
    /// [`status`](Self::status) shows it, and [`forget`](Self::forget) drops it.
    ///
    /// ```
    /// use merchant_client::models::ProductUpdate;
    /// use merchant_client::{Client, new_idempotency_key};
    /// use shopeazy_journal::Journal;
    ///
    /// # #[tokio::main] async fn main() -> Result<(), shopeazy_journal::Error> {
    /// let fake = shopeazy_fake::FakeShopEazy::start().await;
    /// let api = Client::builder("token").base_url(fake.url()).build()?;
    /// let journal = Journal::open("sqlite::memory:").await?;
    /// let rename = |title| {
    ///     api.update_product("store_1", "prod_1", &ProductUpdate::new().title(title), new_idempotency_key())
    /// };
    ///
    /// assert!(journal.latest("store_1/prod_1", 2, rename("Rooibos tea")).await?.is_some());
    /// assert!(journal.latest("store_1/prod_1", 1, rename("Tea")).await?.is_none());
    /// assert_eq!(fake.ledger().product_updates.len(), 1);
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`once`](Self::once). While an older write is neither done nor dropped, the error advises
    /// [`Retry`](crate::Advice::Retry). A name of `once` gives
    /// [`OtherOperation`](crate::Conflict::OtherOperation).
    pub async fn latest<T, Kind>(
        &self,
        name: impl AsRef<str>,
        version: u64,
        call: Call<T, Kind>,
    ) -> Result<Option<Response<T>>, Error> {
        self.traced("latest", name.as_ref(), Some(version), call).await
    }

    async fn traced<T, Kind>(
        &self,
        method: &'static str,
        name: &str,
        version: Option<u64>,
        call: Call<T, Kind>,
    ) -> Result<Option<Response<T>>, Error> {
        let span = trace::span(method, name);
        let result = self.write(name, version, call).instrument(span.clone()).await;
        let outcome = match &result {
            Ok(Some(_)) => "done",
            Ok(None) => "superseded",
            Err(error) if error.may_have_applied() => "in_doubt",
            Err(_) => "not_done",
        };
        span.record(trace::OUTCOME, outcome);
        result
    }

    async fn write<T, Kind>(
        &self,
        name: &str,
        version: Option<u64>,
        call: Call<T, Kind>,
    ) -> Result<Option<Response<T>>, Error> {
        let mut write = match (check_name(name), Write::take(call)) {
            (Ok(()), Ok(write)) => write,
            (_, Err(Untaken { failure, in_doubt: true })) => return Err(failure.judge(true)),
            (Ok(()), Err(untaken)) => return Err(self.not_sent(name, untaken.failure).await),
            (Err(cause), Err(untaken)) => {
                return Err(untaken.failure.with_cause(cause).judge(false));
            }
            (Err(cause), Ok(write)) => return Err(write.not_sent(cause).judge(false)),
        };
        write.use_default_retry();
        let mut turn = Turn::new(self, name);
        loop {
            let owner = match write.owner().await {
                Ok(owner) => owner,
                Err(cause) => return Err(self.not_sent(name, write.not_sent(cause)).await),
            };
            match self.write_as(&owner, &mut turn, version, &mut write).await {
                // The store key has changed, and nothing was done under the old one.
                Err(Judged { failure, in_doubt: false, .. })
                    if failure.conflict() == Some(Conflict::OtherOwner) => {}
                result => return result.map_err(Judged::into_error),
            }
        }
    }

    async fn write_as<T>(
        &self,
        owner: &Owner,
        turn: &mut Turn<Entry>,
        version: Option<u64>,
        write: &mut Write<T>,
    ) -> Result<Option<Response<T>>, Judged> {
        let mut has_resent = false;
        loop {
            let intent = self.intent(&turn.slot.key.name, version, write, owner);
            let begin = move |entry: &mut Entry, caller, now| entry.begin(&intent, caller, now);
            let begun = turn.wait(write.time_left(), begin).await;
            let entry = turn.slot.seen();
            match begun.map_err(|cause| Judged::in_doubt(write.not_sent(cause)))? {
                Begun::Declined(decline) => return Err(shared(decline, entry, write)),
                Begun::Send(attempt) => {
                    return send(turn, write, owner, &attempt).await.map(Some);
                }
                Begun::Done => {
                    let replay = entry.replay(write.operation(), &write.decoder);
                    return replay.map_err(Judged::in_doubt);
                }
                Begun::HeldBack(HeldBack::Superseded(higher)) => {
                    let operation = write.operation();
                    tracing::warn!(
                        target: "shopeazy",
                        "{operation} was not sent, since its name has the higher version {higher}",
                    );
                    return Ok(None);
                }
                Begun::HeldBack(HeldBack::OtherContent) => return Err(version_must_grow(write)),
                Begun::HeldBack(HeldBack::OlderInDoubt) if has_resent => {
                    return Err(held_up(write));
                }
                Begun::HeldBack(HeldBack::OlderInDoubt) => {
                    // However this ends, the entry then says whether the way is clear.
                    let older = resend(turn, owner, version, write.policy().cloned(), write.began);
                    has_resent = Box::pin(older).await.is_err();
                }
            }
        }
    }

    fn intent<T>(
        &self,
        name: &str,
        version: Option<u64>,
        write: &Write<T>,
        owner: &Owner,
    ) -> Intent {
        let request = StoredRequest {
            hash: self.signer.hash(&Digest::of(&write.compared())),
            call: write.save(owner),
            expects: write.expected(),
            is_upload: write.compared().is_upload,
            may_be_empty: write.may_be_empty,
            is_stopped: false,
        };
        let (name, signer, owner) = (name.to_owned(), self.signer.clone(), owner.clone());
        Intent { name, signer, owner, request, version }
    }

    /// The error of an action from before its first commit. It is in doubt unless the name is seen to
    /// have done nothing.
    pub(super) async fn not_sent(&self, name: &str, failure: Failure) -> Error {
        let entry = Slot::<Entry>::new(self, name).read().await;
        failure.judge(!entry.is_ok_and(|entry| entry.live_action().is_none()))
    }
}

/// The decline that another call got for the same request.
fn shared<T>(decline: Decline, entry: &Entry, write: &Write<T>) -> Judged {
    match decline.response.as_ref().map(StoredResponse::replay).transpose() {
        Ok(response) => Judged {
            failure: write.declined(response),
            in_doubt: entry.live_action().is_some(),
            refusal: None,
        },
        Err(cause) => Judged::in_doubt(write.not_sent(cause)),
    }
}

fn held_up<T>(write: &Write<T>) -> Judged {
    let why = "it was not sent, as an older write of this name is in doubt and could land after it";
    let failure = write.not_sent(Cause::temporary(ErrorKind::Timeout, why));
    Judged { failure, in_doubt: false, refusal: None }
}

fn version_must_grow<T>(write: &Write<T>) -> Judged {
    let why = "it was not sent, as this version has been sent with other content: \
               the version must grow whenever the content changes";
    let failure = write.not_sent(Cause::conflict(Conflict::Changed, why));
    Judged { failure, in_doubt: false, refusal: None }
}
