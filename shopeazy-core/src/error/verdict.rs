//! The advice table: from what happened to an attempt, to what may be done next.

use http::StatusCode;

use super::ErrorCode;
use crate::request::Safety;

/// What to do after an [`Error`](super::Error).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Advice {
    /// Send the same request again, with the same key. The retry helper resends on this alone.
    Retry,
    /// Nothing was done. Correct the request, and give a write a new key.
    FixRequest,
    /// The write may have happened. Keep the key and find out, because another key could write
    /// twice. Until the key expires, resending the same keyed call is a safe way to check.
    CheckFirst,
}

/// How an attempt failed.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Outcome<'a> {
    /// Stopped on our side, before anything was sent.
    Refused,
    NotConnected,
    /// Perhaps sent, and no status came back.
    Unanswered,
    /// A 2xx here is one that could not be used.
    Answered {
        status: StatusCode,
        code: Option<&'a ErrorCode>,
        cut_short: bool,
    },
    KeyExpired,
}

/// What is known of a call besides the attempt being judged.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Standing {
    pub safety: Safety,
    pub in_doubt: bool,
    /// The server asked for a wait that ends after the key does.
    pub wait_outlasts_key: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Verdict {
    pub may_have_applied: bool,
    pub advice: Advice,
}

impl Outcome<'_> {
    /// The verdict on this attempt alone, were it the only attempt of a keyed write.
    pub(crate) fn row(self) -> Verdict {
        use Advice::{CheckFirst, FixRequest, Retry};

        let (may_have_applied, advice) = match self {
            Self::Refused => (false, FixRequest),
            Self::NotConnected => (false, Retry),
            Self::Unanswered => (true, Retry),
            Self::KeyExpired => (true, CheckFirst),
            Self::Answered { status, code, cut_short } => match (status.as_u16(), code) {
                (200..=299 | 409, _) if cut_short => (true, Retry),
                (409, Some(ErrorCode::InFlight)) => (true, Retry),
                (409, Some(ErrorCode::IdempotencyKeyReused) | None) => (true, CheckFirst),
                (429, _) | (503, Some(ErrorCode::IdempotencyUnavailable)) => (false, Retry),
                (400..=499, _) => (false, FixRequest),
                (500..=599, _) => (true, Retry),
                _ => (true, CheckFirst),
            },
        };
        Verdict { may_have_applied, advice }
    }
}

/// The verdict on a whole call, whose latest attempt ended in `outcome`.
pub(crate) fn judge(outcome: Outcome<'_>, standing: Standing) -> Verdict {
    use Advice::{CheckFirst, FixRequest, Retry};

    let row = outcome.row();
    let may_have_applied =
        standing.safety != Safety::Read && (row.may_have_applied || standing.in_doubt);
    let advice = match (standing.safety, row.advice) {
        (Safety::Read, CheckFirst) => FixRequest,
        (_, advice) if !may_have_applied => advice,
        (Safety::KeyedWrite, Retry) if !standing.wait_outlasts_key => Retry,
        _ => CheckFirst,
    };
    Verdict { may_have_applied, advice }
}
