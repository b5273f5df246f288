//! A keyed write in a journal's hands.

use std::borrow::Cow;
use std::pin::pin;
use std::time::Duration;

use http::Method;
use tracing::Instrument;

use super::owner::Owner;
use super::report::{Failure, Report, Unjudged};
use crate::call::decode::Expected;
use crate::call::supervision::{Began, Evidence, Gate, Supervision};
use crate::call::{Call, Decoder, Plan, SavedCall, send, trace};
use crate::cause::Cause;
use crate::key::IdempotencyKey;
use crate::memory::Memory;
use crate::retry::RetryPolicy;
use crate::stage::{SharedStage, Stage};
use crate::transport::RawResponse;

/// A keyed write that a journal has taken, whose response is a `T`.
#[expect(missing_debug_implementations, reason = "it holds a body")]
pub struct Write<T> {
    plan: Box<Plan>,
    /// The call's own key, which is never sent.
    key: IdempotencyKey,
    /// How the response is read.
    pub decoder: Decoder<T>,
    /// When the caller began to wait.
    pub began: Began,
    /// An empty body is a whole response, since no model is expected.
    pub may_be_empty: bool,
    /// `T` would take nearly any JSON, so a body that looks like an error is no success.
    pub is_wary: bool,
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

/// A call that a journal cannot take.
#[expect(missing_debug_implementations, reason = "it holds a body")]
pub struct Untaken {
    /// Why not.
    pub failure: Failure,
    /// The call may have written outside the journal.
    pub in_doubt: bool,
}

impl<T> Write<T> {
    /// From now on, the call's clones can be sent only through a journal. The call's key is never
    /// sent, so it may have come as text, and it learns nothing of what the journal does.
    pub fn take<Kind>(call: Call<T, Kind>) -> Result<Self, Untaken> {
        let Call { plan, decoder, .. } = call;
        match hand_over(&plan) {
            Ok(key) => Ok(Self::new(plan, key, decoder)),
            Err(cause) => {
                let history = plan.history();
                let was_sent_as_text = history.came_as_text && plan.stage.get() == Stage::Sent;
                Err(Untaken {
                    failure: Failure::new(plan.request.operation.clone(), cause),
                    in_doubt: has_seen_doubt(&plan)
                        || was_sent_as_text
                        || plan.has_doubt_elsewhere(),
                })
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
        plan.is_journalled = true;
        plan.stage = SharedStage::default();
        plan.correction = None;
        let may_be_empty = !decoder.expects_a_model();
        let began = Began::now(&plan.client);
        Self { plan, key, decoder, began, may_be_empty, is_wary: false, sent: 0 }
    }

    /// Gives a write that has no retry policy of its own the default one of its client.
    pub fn use_default_retry(&mut self) {
        if self.plan.retry.is_none() {
            self.plan.retry = self.plan.client.default_retry().cloned();
        }
    }

    /// The operation's name, such as `orders.pay`.
    pub fn operation(&self) -> &Cow<'static, str> {
        &self.plan.request.operation
    }

    /// What the response must be.
    pub fn expected(&self) -> Expected {
        self.decoder.expected()
    }

    /// The write's retry policy, if it has one.
    pub fn policy(&self) -> Option<&RetryPolicy> {
        self.plan.retry.as_ref()
    }

    /// How much longer a request may leave.
    pub fn time_left(&self) -> Duration {
        self.time_to_send().saturating_sub(self.began.elapsed())
    }

    /// Without a policy, a call may wait for a place as long as for a response, on top of the
    /// default policy's time for the journal.
    fn time_to_send(&self) -> Duration {
        let per_attempt = self.plan.timeout_per_attempt();
        match &self.plan.retry {
            Some(policy) => policy.time_to_send(),
            None => RetryPolicy::default().time_to_send().saturating_add(per_attempt),
        }
    }

    /// The failure of this write, when `cause` stops it from being sent.
    pub fn not_sent(&self, cause: Cause) -> Failure {
        Failure::new(self.operation().clone(), cause)
    }

    /// The failure of this write, when another call of the same request has been declined.
    pub fn declined(&self, response: Option<RawResponse>) -> Failure {
        let mut failure = Failure::declined(self.operation().clone(), response);
        failure.0.attempt.shows_message = self.plan.client.shows_server_messages();
        failure
    }

    /// Learns who the call is sent as.
    pub async fn owner(&self) -> Result<Owner, Cause> {
        Owner::of_plan(&self.plan, self.began.instant).await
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

    /// The request, for a record to keep.
    pub fn save(&self, owner: &Owner) -> SavedCall {
        SavedCall::new(&self.plan.request, &self.key, owner.scope(&self.key), 0)
    }

    /// Sends it under `key`, as often as its policy and `gate` allow.
    pub async fn send(
        &mut self,
        owner: &Owner,
        key: &IdempotencyKey,
        gate: &mut dyn Gate,
    ) -> Report<T> {
        self.plan.request.key = Some(key.clone());
        // The journal alone remembers what earlier sends did under its key.
        self.plan.memory = Memory::default();
        let mut supervision = Supervision {
            gate,
            store_key: owner.store_key.clone(),
            began: self.began,
            time_to_send: self.time_to_send(),
            may_be_empty: self.may_be_empty,
            is_wary: self.is_wary,
            sent_before: self.sent,
            evidence: Evidence::default(),
            success: None,
        };
        let (plan, span) = (&*self.plan, trace::call_span(&self.plan));
        let result = {
            let sending = pin!(send::send(plan, &self.decoder, &mut supervision));
            sending.instrument(span.clone()).await
        };
        let Supervision { evidence, success, .. } = supervision;
        self.sent += evidence.sent;
        let result = result.inspect(|response| trace::call_succeeded(&span, response));
        let result = result.map_err(|failure| {
            Failure(Box::new(Unjudged {
                operation: plan.request.operation.clone(),
                attempt: failure.attempt,
                is_upload: plan.request.is_upload(),
                is_decline: false,
                key: Some(key.clone()),
                attempts: self.sent,
                span,
            }))
        });
        Report { evidence, success, result }
    }
}

/// Gives the call's key, if the call is a keyed write that cannot have written outside a journal.
fn hand_over(plan: &Plan) -> Result<IdempotencyKey, Cause> {
    plan.check()?;
    let Some(key) = &plan.request.key else {
        return Err(Cause::invalid_request("a journal takes only a keyed write"));
    };
    if has_seen_doubt(plan) || !plan.stage.move_to(Stage::Journalled) {
        let why =
            "the call or its key was sent, saved, resumed or put in doubt outside the journal";
        return Err(Cause::invalid_request(why));
    }
    Ok(key.clone())
}

fn has_seen_doubt(plan: &Plan) -> bool {
    plan.history().has_seen_doubt()
        || plan.has_key_in_doubt_from_another()
        || plan.memory.has_doubt_under_another_key()
}
