//! The advice table and its wording: from how an attempt ended, to what may be done next.

use http::StatusCode;

use super::{ErrorCode, FailedAttempt};
use crate::cause::ErrorKind;
use crate::safety::Safety;

const FIX_THE_REQUEST: &str = "nothing was done, so fix the request";
const CORRECT_AND_KEEP_THE_NAME: &str =
    "an earlier attempt may have succeeded, so correct the request and keep the name";

/// What to do after an [`Error`](super::Error).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Advice {
    /// Send the same request again, with the same key. The retry helper resends on this alone.
    Retry,
    /// Nothing was done. Correct the request, and give a write a new key.
    FixRequest,
    /// The write may have happened, and another key could do it twice. Keep the key, and find out.
    ///
    /// Until the key expires, you can resend the same keyed call: you get the first response if the
    /// write happened, and it happens now if it did not. If the server has
    /// [`declined`](super::Error::declined) the request, send another with
    /// [`correcting`](crate::Call::correcting).
    CheckFirst,
}

/// The sort of call that an attempt belongs to, which its advice depends on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CallKind {
    pub safety: Safety,
    /// The server does not compare uploads, so it cannot tell a corrected one from the first.
    pub is_upload: bool,
    /// The app names the action, and a journal keeps its key.
    pub is_journalled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Verdict {
    pub may_have_applied: bool,
    pub advice: Advice,
    pub refused: bool,
    pub declined: bool,
    /// The advice in words, which end the error's message.
    pub next_step: &'static str,
}

impl CallKind {
    /// A plain write with a key.
    pub(crate) const KEYED_WRITE: Self =
        Self { safety: Safety::KeyedWrite, is_upload: false, is_journalled: false };
}

impl Verdict {
    /// The verdict on a journal's decline, which need not have come in a response.
    pub(crate) fn after_decline(in_doubt: bool) -> Self {
        let (advice, next_step) = if in_doubt {
            (Advice::CheckFirst, CORRECT_AND_KEEP_THE_NAME)
        } else {
            (Advice::FixRequest, FIX_THE_REQUEST)
        };
        Self { may_have_applied: in_doubt, advice, refused: true, declined: true, next_step }
    }

    /// The verdict on an error that is not a call's, such as a bad setting.
    pub(crate) fn outside_call(kind: ErrorKind) -> Self {
        let (advice, next_step) = match kind {
            ErrorKind::Storage => (Advice::Retry, "try again once the database is in order"),
            _ => (Advice::FixRequest, "correct it and try again"),
        };
        Self { may_have_applied: false, advice, refused: false, declined: false, next_step }
    }
}

impl FailedAttempt {
    /// Whether this attempt's request may have written.
    pub(crate) fn may_have_written(&self) -> bool {
        let (may_have_written, _) = self.table_row();
        may_have_written
    }

    /// The advice if this were the only attempt of a keyed write.
    pub(crate) fn advice_alone(&self) -> Advice {
        let (_, advice) = self.table_row();
        advice
    }

    /// The advice table, whose columns are the two methods above.
    fn table_row(&self) -> (bool, Advice) {
        use Advice::{CheckFirst, FixRequest, Retry};
        use ErrorKind::*;

        let Some(response) = &self.response else {
            return match self.cause.kind {
                _ if self.cause.is_temporary => (false, Retry),
                InvalidConfig | InvalidKey | InvalidRequest | Credentials => (false, FixRequest),
                Connect | Storage | Lookup => (false, Retry),
                Timeout | Transport | Api | Decode => (true, Retry),
                KeyExpired => (true, CheckFirst),
            };
        };
        let body_broke_off = matches!(self.cause.kind, Timeout | Transport);
        match (response.status.as_u16(), &self.error_body.code) {
            (200..=299 | 409, _) if body_broke_off => (true, Retry),
            (409, Some(ErrorCode::InFlight)) => (true, Retry),
            (409, Some(ErrorCode::IdempotencyKeyReused) | None) => (true, CheckFirst),
            (429, _) | (503, Some(ErrorCode::IdempotencyUnavailable)) => (false, Retry),
            (400..=499, _) => (false, FixRequest),
            (500..=599, _) => (true, Retry),
            // A redirect, or a 2xx that cannot be used.
            _ => (true, CheckFirst),
        }
    }

    pub(crate) fn is_refusal(&self) -> bool {
        self.status().is_some_and(|status| status.is_client_error())
            && self.advice_alone() == Advice::FixRequest
    }

    /// The one definition of a decline: a refusal by the API itself, of the request itself.
    pub(crate) fn is_decline(&self) -> bool {
        self.response.as_ref().is_some_and(|response| match response.status.as_u16() {
            // These are about the credentials, a proxy or the connection.
            401 | 403 | 407 | 408 | 421 | 425 => false,
            _ if response.is_from_the_host() => false,
            status => self.is_refusal() && (self.error_body.is_json || status == 402),
        })
    }

    /// The verdict on a whole call, of which this is the latest attempt. `in_doubt` says whether
    /// anything else of its action may have written.
    pub(crate) fn verdict(&self, call: CallKind, in_doubt: bool) -> Verdict {
        use Advice::{CheckFirst, FixRequest, Retry};
        use Safety::{KeyedWrite, Read};

        let alone = match self.advice_alone() {
            _ if self.has_new_token => Retry,
            CheckFirst if call.safety == Read => FixRequest,
            advice => advice,
        };
        // A journal has weighed this attempt too. To a checkout, an order in doubt is no charge.
        let adds_doubt = self.may_have_written() && !call.is_journalled;
        let may_have_applied = call.safety != Read && (adds_doubt || in_doubt);
        let advice = match (call.safety, alone) {
            _ if !may_have_applied => alone,
            (KeyedWrite, Retry) if !self.wait_outlasts_key => Retry,
            _ => CheckFirst,
        };
        let declined = self.is_decline();
        let can_be_corrected = declined && !call.is_upload;

        let is_about_set_up = self.cause.kind == ErrorKind::InvalidConfig
            || self.status() == Some(StatusCode::PROXY_AUTHENTICATION_REQUIRED);
        let is_about_credentials = self.cause.kind == ErrorKind::Credentials
            || self.status() == Some(StatusCode::UNAUTHORIZED);

        let next_step = match (advice, call.safety) {
            (FixRequest, _) if is_about_set_up => "nothing was done, so fix the client's set-up",
            (FixRequest, _) if is_about_credentials => "nothing was done, so fix the credentials",
            (Retry, _) if call.is_journalled => "try again under the same name",
            (FixRequest, _) if call.is_journalled => FIX_THE_REQUEST,
            (CheckFirst, _) if call.is_journalled && can_be_corrected => CORRECT_AND_KEEP_THE_NAME,
            (CheckFirst, _) if call.is_journalled => {
                "it may have happened, so keep the name and check first"
            }
            (Retry, KeyedWrite) => "retry the same request with the same key",
            (Retry, _) => "retry the same request",
            (FixRequest, KeyedWrite) => "nothing was done, so fix the request and use a new key",
            (FixRequest, _) => "fix the request",
            (CheckFirst, KeyedWrite) if can_be_corrected => {
                "an earlier attempt may have succeeded, so correct the request and keep the key"
            }
            (CheckFirst, KeyedWrite) => "it may have happened, so keep the key and check first",
            (CheckFirst, _) => "it may have happened, so check first, before you send it again",
        };
        Verdict { may_have_applied, advice, refused: self.is_refusal(), declined, next_step }
    }
}
