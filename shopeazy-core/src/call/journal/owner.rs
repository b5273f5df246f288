//! Who a journal's write is sent as, which it must know before it records the write.

use hmac_sha256::Hash;

use crate::call::Plan;
use crate::cause::Cause;
use crate::client::{Bearer, ClientCore, no_token_within};
use crate::clock::{Instant, timeout};
use crate::error::{CallKind, Error, FailedAttempt};
use crate::key::IdempotencyKey;
use crate::owner::{Fingerprint, KeyScope};
use crate::retry::{Retries, RetryPolicy};

/// A client, with its real store key if a function gives that.
#[derive(Clone)]
#[expect(missing_debug_implementations, reason = "it holds a credential")]
pub struct Owner {
    pub(super) client: ClientCore,
    pub(super) store_key: Option<Bearer>,
}

impl Owner {
    /// Asks for the store key, if need be, and again after a failure that `policy` retries.
    pub async fn of(client: &ClientCore, policy: Option<&RetryPolicy>) -> Result<Self, Cause> {
        Self::since(Instant::now(), client, policy).await
    }

    pub(super) async fn of_plan(plan: &Plan, started: Instant) -> Result<Self, Cause> {
        Self::since(started, &plan.client, plan.retry.as_ref()).await
    }

    async fn since(
        started: Instant,
        client: &ClientCore,
        policy: Option<&RetryPolicy>,
    ) -> Result<Self, Cause> {
        let client = client.clone();
        if !client.fetches_its_owner() {
            return Ok(Self { client, store_key: None });
        }
        let mut retries = policy.map(|policy| Retries::new(policy, started, 0));
        loop {
            let cause = match timeout(client.shared.timeout, client.bearer()).await {
                Ok(Ok(bearer)) => {
                    return Ok(Self { client, store_key: Some(bearer) });
                }
                Ok(Err(cause)) => cause,
                Err(_) => no_token_within(client.shared.timeout),
            };
            let Some(retries) = &mut retries else { return Err(cause) };
            let attempt = FailedAttempt::from(cause.clone());
            let call = CallKind { is_journalled: true, ..CallKind::KEYED_WRITE };
            // The journal has not been read yet, so it may hold doubt.
            let in_doubt = true;
            let advice = attempt.verdict(call, in_doubt).advice;
            let delay = retries.next_delay(&attempt, advice, &client.authorizer.tenant);
            let for_the_hook =
                Error::judged("fetching the store key".into(), attempt, call, in_doubt);
            match delay {
                Some(delay) if retries.wait(&for_the_hook, delay).await => {}
                _ => return Err(cause),
            }
        }
    }

    /// Where this owner would send `key`.
    pub fn scope(&self, key: &IdempotencyKey) -> KeyScope {
        let mut scope = self.client.scope(key);
        if let Some(bearer) = &self.store_key {
            scope.owner = Fingerprint::new(bearer.header.as_bytes(), key.as_str().as_bytes());
        }
        scope
    }

    /// Whether its requests go through a browser, which can send one twice by itself.
    pub fn is_in_a_page(&self) -> bool {
        self.client.shared.transport.may_repeat_unseen()
    }

    /// The first eight hex digits of the SHA-256 of its store key, for a person to tell keys apart.
    pub fn short_fingerprint(&self) -> String {
        let header = match &self.store_key {
            Some(bearer) => bearer.header.as_bytes().to_vec(),
            None => self.client.authorizer.identity(),
        };
        let [a, b, c, d, ..] = Hash::hash(header.strip_prefix(b"Bearer ").unwrap_or(&header));
        format!("{:08x}", u32::from_be_bytes([a, b, c, d]))
    }
}
