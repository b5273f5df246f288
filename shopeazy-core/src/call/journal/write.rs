//! A keyed write in a journal's hands.

use std::borrow::Cow;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use http::Method;
use tracing::Instrument;

use super::owner::Owner;
use super::report::{Failure, Report};
use crate::call::decode::Expected;
use crate::call::supervision::{Facts, Gate, Supervision};
use crate::call::{Call, Decoder, Plan, SavedCall, send, trace};
use crate::cause::Cause;
use crate::clock::{Instant, unix_seconds};
use crate::history::History;
use crate::key::IdempotencyKey;
use crate::model::Decode;
use crate::retry::RetryPolicy;

/// A calendar that is put forward by no more than this stops no call.
const CLOCK_STEP: Duration = Duration::from_secs(10);

/// A keyed write that a journal has taken, whose response is a `T`.
#[expect(missing_debug_implementations, reason = "it holds a body")]
pub struct Write<T> {
    plan: Box<Plan>,
    /// The call's own key.
    pub key: IdempotencyKey,
    /// How its response is read.
    pub decoder: Decoder<T>,
    /// When the caller began to wait.
    pub started: Instant,
    /// An empty body is a whole response, since no model is expected.
    pub may_be_empty: bool,
    /// Its type would take nearly any JSON, so a body that looks like an error is no success.
    pub is_wary: bool,
    /// When the journal took it, by the client's calendar.
    taken_at: SystemTime,
    /// Requests so far, under any entry.
    sent: u32,
}

/// The parts of a request that the server compares.
#[expect(missing_debug_implementations, missing_docs, reason = "plain data, with secrets")]
pub struct Compared<'a> {
    pub method: &'a Method,
    pub path: &'a str,
    pub query: &'a str,
    pub media_type: &'a str,
    pub body: &'a [u8],
    pub is_upload: bool,
}

impl Write<()> {
    /// As [`take`](Write::take), for a journal that reads the response from its own record.
    pub fn take_checking<T: Decode>(call: Call<T>) -> Result<Self, (Failure, bool)> {
        Self::take(Call::<()> {
            plan: call.plan,
            decoder: Decoder::checking::<T>(),
            kind: call.kind,
        })
    }
}

impl<T> Write<T> {
    /// From now on, the call's clones can be sent only through a journal. A failure comes with
    /// whether the call may have written outside it.
    pub fn take<Kind>(call: Call<T, Kind>) -> Result<Self, (Failure, bool)> {
        let Call { plan, decoder, .. } = call;
        let has_no_past =
            || !plan.lineage.casts_doubt_on(&plan.history) && plan.history.give_to_journal();
        let key = plan.request.check().and_then(|()| match &plan.request.key {
            None => Err(Cause::invalid_request("a journal takes only a keyed write")),
            Some(key) if has_no_past() => Ok(key.clone()),
            Some(_) => Err(Cause::invalid_request(
                "the call was sent, saved, resumed or put in doubt outside the journal",
            )),
        });
        match key {
            Ok(key) => Ok(Self::new(plan, key, decoder)),
            Err(cause) => {
                Err((Failure::new(plan.request.operation.clone(), cause), plan.in_doubt()))
            }
        }
    }

    /// A request that an entry holds. The journal has checked its owner.
    pub fn restore(
        saved: &SavedCall,
        decoder: Decoder<T>,
        owner: &Owner,
        policy: Option<&RetryPolicy>,
    ) -> Self {
        let plan = Plan::new(owner.client.clone(), saved.request());
        Self::new(Box::new(Plan { retry: policy.cloned(), ..plan }), saved.key().clone(), decoder)
    }

    fn new(mut plan: Box<Plan>, key: IdempotencyKey, decoder: Decoder<T>) -> Self {
        (plan.is_journalled, plan.lineage, plan.correction) = (true, Arc::default(), None);
        let may_be_empty = !decoder.expects_a_model();
        let taken_at = plan.client.now();
        Self {
            plan,
            key,
            decoder,
            taken_at,
            started: Instant::now(),
            may_be_empty,
            is_wary: false,
            sent: 0,
        }
    }

    /// Such as `orders.pay`.
    pub fn operation(&self) -> &Cow<'static, str> {
        &self.plan.request.operation
    }

    /// What its response must be.
    pub fn expected(&self) -> Expected {
        self.decoder.expected()
    }

    /// How much longer a send may go on, with its last request.
    pub fn time_to_end(&self) -> Duration {
        let (to_send, for_the_last) = self.time_to_send();
        to_send.saturating_add(for_the_last).saturating_sub(self.started.elapsed())
    }

    /// Without a policy, a call may wait for a place as long as for a response, on top of the
    /// default policy's time for the journal.
    fn time_to_send(&self) -> (Duration, Duration) {
        let per_attempt = self.plan.timeout.unwrap_or(self.plan.client.shared.timeout);
        match &self.plan.retry {
            Some(policy) => policy.time_to_send(),
            None => {
                (RetryPolicy::default().time_to_send().0.saturating_add(per_attempt), per_attempt)
            }
        }
    }

    /// How long its policy would wait after so many sends, if it allows another.
    pub fn pause_after(&self, sends: u32) -> Option<Duration> {
        self.plan.retry.as_ref()?.pause_after(sends, self.started.elapsed())
    }

    /// For what stops it from being sent.
    pub fn not_sent(&self, cause: Cause) -> Failure {
        Failure::new(self.operation().clone(), cause)
    }

    /// Learns who the call is sent as.
    pub async fn owner(&self) -> Result<Owner, Cause> {
        Owner::of_plan(&self.plan, self.started).await
    }

    /// What tells this request from another.
    pub fn compared(&self) -> Compared<'_> {
        let request = &self.plan.request;
        Compared {
            method: &request.method,
            path: &request.path,
            query: &request.query,
            media_type: request.media_type(),
            body: request.body.as_ref().map_or(&[], |body| &body.bytes),
            is_upload: request.is_upload(),
        }
    }

    /// The request, to be [put under](Owner::put_under) a record's key.
    pub fn save(&self, owner: &Owner) -> SavedCall {
        SavedCall::new(&self.plan.request, &self.key, owner.scope(&self.key), 0)
    }

    /// Sends it under an entry's key, as often as its policy and `gate` allow. The key's age is the
    /// journal's to tell, whose clock is not the client's.
    pub async fn send(
        &mut self,
        owner: &Owner,
        (key, age): (&IdempotencyKey, Duration),
        gate: &mut dyn Gate,
    ) -> Report<T> {
        let first_sent = unix_seconds(owner.client.now()).saturating_sub(age.as_secs());
        self.plan.request.key = Some(key.clone());
        self.plan.history = Arc::new(History::of_journal_entry(first_sent, owner.scope(key).owner));
        let mut supervision = Supervision {
            gate,
            store_key: owner.store_key.clone(),
            started: self.started,
            time_to_send: self.time_to_send().0,
            send_by: self.taken_at.checked_add(self.time_to_send().0.saturating_add(CLOCK_STEP)),
            may_be_empty: self.may_be_empty,
            is_wary: self.is_wary,
            sent_before: self.sent,
            facts: Facts::default(),
            success: None,
        };
        let (plan, span) = (&*self.plan, trace::call_span(&self.plan));
        let result = {
            let sending = pin!(send::send(plan, &self.decoder, Some(&mut supervision)));
            sending.instrument(span.clone()).await
        };
        let Supervision { facts, success, .. } = supervision;
        self.sent += facts.sent;
        let result = result.inspect(|response| trace::call_succeeded(&span, response));
        let result = result.map_err(|ended| {
            let (operation, state) =
                (plan.request.operation.clone(), plan.state(&ended.attempt, true));
            Failure::of_send(operation, ended.attempt, state, (Some(key.clone()), self.sent), span)
        });
        Report { facts, success, result }
    }
}
