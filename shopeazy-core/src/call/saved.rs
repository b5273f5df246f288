//! A call in a form that outlives the process.
//!
//! This is a stored format: see `docs/internals/formats.md`.

use std::fmt;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac_sha256::Hash;
use http::{HeaderValue, Method};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

use super::Plan;
use crate::cause::Cause;
use crate::client::ClientCore;
use crate::conflict::Conflict;
use crate::history::History;
use crate::key::IdempotencyKey;
use crate::owner::{Api, Fingerprint, KeyScope};
use crate::request::{Body, Request, check_path};
use crate::safety::Safety;
use crate::stage::Stage;

const VERSION: u64 = 1;

/// A keyed write that another process can finish. Made by [`Call::save`](crate::Call::save), and
/// given to `Client::resume`.
///
/// Store it with serde before you send the call, in a self-describing format such as JSON, and
/// delete it after a success, an error with no doubt, or a decline: a declined payment that is
/// resumed later can go through. Every later release opens it.
///
/// It holds the key, the **body, query and custom headers**, so store it as you store personal
/// data; `Debug` hides them. It never holds the credential, only a fingerprint of the key's owner.
/// The retry policy and timeout are not saved.
///
/// A resumed call starts in doubt. It fails with nothing sent under another API, base URL or owner,
/// and with [`KeyExpired`](crate::ErrorKind::KeyExpired) 23 hours after it was first saved or sent.
/// A damaged record, or one of a newer version, fails to deserialize.
///
#[doc = example!()]
/// let call = shop.orders().create(&input);
/// let stored = serde_json::to_string(&call.save()?)?;
/// fake.inject(Fault::LoseAnswer);
/// assert!(call.await.is_err());
///
/// // After a restart:
/// let saved: SavedCall = serde_json::from_str(&stored)?;
/// let order = shop.resume::<Order>(saved).await?;
/// assert!(order.replayed());
/// assert_eq!(fake.ledger().orders.len(), 1);
/// # Ok(()) }
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct SavedCall(Arc<SavedRecord>);

/// Version 1. Changing it, or how `owner` or `checksum` is made, takes a new version.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SavedRecord {
    version: u64,
    saved_at: u64,
    api: Api,
    base_url: Arc<str>,
    owner: Fingerprint,
    key: IdempotencyKey,
    operation: String,
    method: String,
    template: String,
    path: String,
    query: String,
    headers: Vec<(String, String)>,
    body: Option<RecordedBody>,
    checksum: String,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct RecordedBody {
    content_type: String,
    base64: String,
}

impl SavedCall {
    /// The key of the saved write, which makes a good name to store it under.
    pub fn key(&self) -> &IdempotencyKey {
        &self.0.key
    }

    /// The operation's name, such as `orders.pay`, which tells you the type to resume it as.
    pub fn operation(&self) -> &str {
        &self.0.operation
    }

    #[doc(hidden)]
    pub fn __headers(&self) -> &[(String, String)] {
        &self.0.headers
    }

    pub(super) fn of(plan: &Plan) -> Result<Self, Cause> {
        let Plan { client, request, memory, .. } = plan;
        let history = memory.history();
        plan.check()?;
        let Some(key) = &request.key else {
            return Err(Cause::invalid_request("only a keyed write can be saved"));
        };
        if client.fetches_its_owner() && !history.knows_store_key() {
            let why = "the call does not know its store key until it is sent, and a copy could \
                       write again under another; save it from a client with a plain store key";
            return Err(Cause::invalid_request(why));
        }
        // The copy may be sent at any time, so saving is checked as a send is.
        let _running = history.begin();
        plan.freeze()?;
        let mut scope = client.scope(key);
        if scope.api == Api::Storefront {
            if let Some(bearer) = client.authorizer.fixed() {
                history.use_store_key(&bearer.header, key.header())?;
            }
            scope.owner = history.save_store_key(key.header()).unwrap_or(scope.owner);
        }
        memory.admit(|| plan.member())?;
        Ok(Self::new(request, key, scope, history.first_sent(client.now())))
    }

    pub(super) fn new(
        request: &Request,
        key: &IdempotencyKey,
        scope: KeyScope,
        saved_at: u64,
    ) -> Self {
        let KeyScope { api, base_url, owner } = scope;
        let text = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
        let mut record = SavedRecord {
            version: VERSION,
            saved_at,
            api,
            base_url,
            owner,
            key: key.clone(),
            operation: request.operation.to_string(),
            method: request.method.to_string(),
            template: request.template.to_string(),
            path: request.path.to_string(),
            query: request.query.clone(),
            headers: request
                .headers
                .iter()
                .map(|(name, v)| (name.as_str().into(), text(v)))
                .collect(),
            body: request.body.as_ref().map(|body| RecordedBody {
                content_type: text(&body.content_type),
                base64: BASE64_STANDARD.encode(&body.bytes),
            }),
            checksum: String::new(),
        };
        record.checksum = record.expected_checksum();
        Self(Arc::new(record))
    }

    pub(super) fn request(&self) -> Request {
        let record = &self.0;
        let (operation, template) = (record.operation.clone(), record.template.clone());
        let request =
            Request::new(operation.into(), Safety::KeyedWrite, Method::POST, template.into())
                .key(&record.key)
                .edit(|request| record.restore(request));
        record.headers.iter().fold(request, |request, (name, value)| request.header(name, value))
    }

    pub(super) fn into_plan(self, client: ClientCore) -> Plan {
        let record = &self.0;
        // In the process that saved it, the record's key is still that of the original call.
        record.key.memory().history().add_doubt();
        let store_key = (record.api == Api::Storefront).then(|| record.owner.clone());
        let history = History::resumed(record.saved_at, store_key);
        let key = IdempotencyKey::with_history(record.key.header().clone(), Arc::new(history));
        let mut plan = Plan::new(client, self.request().key(key));
        if record.key.memory().has_doubt_under_another_key() {
            plan.memory.join_actions_of(record.key.memory());
            let why = "a correction of the saved call may have gone through, under another key";
            plan.stopped = Some(Box::new(Cause::conflict(Conflict::InDoubt, why)));
        }
        plan.stage.move_to(Stage::Sent);
        if let Err(why) = record.check_owner(&plan.client) {
            plan.stopped = Some(Box::new(Cause::conflict(Conflict::OtherOwner, why)));
        }
        plan
    }
}

impl SavedRecord {
    /// Fails with the reason, if the record's key would mean nothing to this client.
    fn check_owner(&self, client: &ClientCore) -> Result<(), String> {
        let here = client.scope(&self.key);
        let mut saved =
            KeyScope { api: self.api, base_url: self.base_url.clone(), owner: self.owner.clone() };
        if client.fetches_its_owner() {
            // Earlier releases saved the name of the credentials where the store key was not known.
            if saved == here {
                return Err(
                    "the call was saved without its store key, which may have changed since".into(),
                );
            }
            // The store key is checked once it has been fetched.
            saved.owner = here.owner.clone();
        }
        match here.difference(&saved) {
            Some(part) => Err(format!("the call was saved under another {part}")),
            None => Ok(()),
        }
    }

    fn restore(&self, request: &mut Request) -> Result<(), Cause> {
        let damaged = |part| Cause::invalid_request(format!("the saved call's {part} is damaged"));
        check_path(&self.path)?;
        request.method = self.method.parse().map_err(|_| damaged("method"))?;
        request.path = self.path.clone().into();
        request.query.clone_from(&self.query);
        if let Some(body) = &self.body {
            request.body = Some(Body {
                content_type: body.content_type.parse().map_err(|_| damaged("content type"))?,
                bytes: BASE64_STANDARD.decode(&body.base64).map_err(|_| damaged("body"))?.into(),
            });
        }
        Ok(())
    }

    /// One flipped bit in the key would make a second write, so what is sent is checksummed.
    fn expected_checksum(&self) -> String {
        let request = [self.key.as_str(), &self.method, &self.path, &self.query];
        let headers = self.headers.iter().flat_map(|(name, value)| [name, value]);
        let body = self.body.iter().flat_map(|body| [&body.content_type, &body.base64]);
        let mut hash = Hash::new();
        for part in request.into_iter().chain(headers.chain(body).map(String::as_str)) {
            hash.update(part);
            hash.update("\n");
        }
        BASE64_STANDARD.encode(hash.finalize())
    }

    /// Reads the version first, since a newer record may have any shape.
    fn read(json: Value) -> Result<Self, String> {
        match json.get("version").and_then(Value::as_u64) {
            Some(VERSION) => {}
            Some(newer) if newer > VERSION => {
                return Err(format!(
                    "has version {newer}, which is newer than this release reads ({VERSION}): \
                     upgrade the SDK"
                ));
            }
            _ => return Err("is damaged: it has no valid version".to_owned()),
        }
        // serde's own message may quote the body.
        let record: Self = serde_path_to_error::deserialize(json).map_err(|error| {
            match error.inner().to_string() {
                missing if missing.starts_with("missing field") => format!("is damaged: {missing}"),
                _ => format!("is damaged: `{}` is not valid", error.path()),
            }
        })?;
        if record.checksum != record.expected_checksum() {
            return Err("is damaged: its checksum does not match".to_owned());
        }
        Ok(record)
    }
}

impl Serialize for SavedCall {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for SavedCall {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Value::deserialize(deserializer).map_err(|error| format!("is damaged: {error}"));
        json.and_then(SavedRecord::read).map(|record| Self(Arc::new(record))).map_err(|problem| {
            de::Error::custom(format!(
                "the saved call {problem}; its write may have happened, so keep it and check first"
            ))
        })
    }
}

impl fmt::Debug for SavedCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SavedCall")
            .field("operation", &self.0.operation)
            .field("saved_at", &self.0.saved_at)
            .finish_non_exhaustive()
    }
}
