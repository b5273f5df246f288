//! Idempotency keys.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;
use std::sync::Arc;

use http::HeaderValue;
use serde::{Deserialize, Serialize, Serializer};
use uuid::Uuid;

use crate::cause::{Cause, ErrorKind};
use crate::history::History;
use crate::memory::Memory;

const LENGTHS: RangeInclusive<usize> = 8..=128;

/// Names one action, so that the server does it once however often it is sent.
///
/// A value of this type is always valid: 8 to 128 ASCII letters, digits, `-` or `_`. Parsing
/// anything else fails with [`ErrorKind::InvalidKey`].
///
/// A key must be unguessable. All shoppers of a store share one namespace, and a replayed order
/// carries its access token. Use [`new_idempotency_key`], never an order number or a cart's hash.
///
/// # What a key remembers
///
/// | The key | A call under it |
/// |---|---|
/// | From [`new_idempotency_key`], or a clone or borrow of that | Shares its doubt, its age and its store key with every other call under that key. While it is in doubt, nothing is sent under another store key |
/// | Text or a [`Uuid`], also once parsed or deserialised | May have been sent before. So each error has [`may_have_applied`](crate::Error::may_have_applied), and none advises a new key |
///
/// A key learns nothing of what is sent as its text. Text has no age or owner, so use it only while
/// the key is under 23 hours old and the store key, or the merchant, is the same.
///
/// Keys compare, hash and serialise by their text alone.
///
/// ```
/// use shopeazy_core::{ErrorKind, IdempotencyKey, new_idempotency_key};
///
/// let key = new_idempotency_key();
/// assert_eq!(key.as_str().parse::<IdempotencyKey>()?, key);
/// assert_eq!("short".parse::<IdempotencyKey>().unwrap_err().kind(), ErrorKind::InvalidKey);
/// # Ok::<(), shopeazy_core::Error>(())
/// ```
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct IdempotencyKey {
    text: HeaderValue,
    memory: Memory,
}

/// Makes a random key. Take one per action, and keep it for every resend of that action. It
/// [remembers](IdempotencyKey#what-a-key-remembers) what has been sent under it.
///
/// ```
/// use shopeazy_core::new_idempotency_key;
///
/// assert_ne!(new_idempotency_key(), new_idempotency_key());
/// ```
pub fn new_idempotency_key() -> IdempotencyKey {
    IdempotencyKey::from_uuid(random_uuid(), History::default())
}

/// Straight from the system. Any crate of the app can move `Uuid::new_v4` to a generator in memory,
/// which a fork copies, and two processes would then make the same keys.
pub fn random_uuid() -> Uuid {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system gives random bytes");
    uuid::Builder::from_random_bytes(bytes).into_uuid()
}

impl IdempotencyKey {
    /// The key as it is sent.
    pub fn as_str(&self) -> &str {
        self.text.to_str().expect("a key is ASCII")
    }

    pub(crate) fn header(&self) -> &HeaderValue {
        &self.text
    }

    pub(crate) fn memory(&self) -> &Memory {
        &self.memory
    }

    /// `text` is another key's [`header`](Self::header).
    pub(crate) fn with_history(text: HeaderValue, history: Arc<History>) -> Self {
        Self { text, memory: Memory::new(history) }
    }

    fn from_valid(text: &str, history: History) -> Self {
        let mut header = HeaderValue::from_str(text).expect("a key is ASCII");
        header.set_sensitive(true);
        Self::with_history(header, Arc::new(history))
    }

    fn from_uuid(uuid: Uuid, history: History) -> Self {
        Self::from_valid(uuid.hyphenated().encode_lower(&mut Uuid::encode_buffer()), history)
    }

    pub(crate) fn check(text: &str) -> Result<Self, Cause> {
        let invalid = |why| Err(Cause::new(ErrorKind::InvalidKey, why));
        let allowed = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        if let Some((index, c)) = text.char_indices().find(|&(_, c)| !allowed(c)) {
            return invalid(format!(
                "the idempotency key has the character {c:?} at position {}, \
                 but only ASCII letters, digits, '-' and '_' are allowed",
                index + 1
            ));
        }
        if !LENGTHS.contains(&text.len()) {
            return invalid(format!(
                "the idempotency key has {} characters, but its length must be {} to {}",
                text.len(),
                LENGTHS.start(),
                LENGTHS.end()
            ));
        }
        Ok(Self::from_valid(text, History::of_text()))
    }
}

impl From<Uuid> for IdempotencyKey {
    fn from(uuid: Uuid) -> Self {
        Self::from_uuid(uuid, History::of_text())
    }
}

impl PartialEq for IdempotencyKey {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for IdempotencyKey {}

impl Hash for IdempotencyKey {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.text.as_bytes().hash(hasher);
    }
}

impl AsRef<str> for IdempotencyKey {
    fn as_ref(&self) -> &str {
        self.as_str()
    }
}

impl fmt::Display for IdempotencyKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for IdempotencyKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("IdempotencyKey").field(&self.as_str()).finish()
    }
}

impl Serialize for IdempotencyKey {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// What can be passed as a key: [`IdempotencyKey`], `String`, [`Uuid`], references to them, and
/// `&str`. Malformed text makes the call fail with [`ErrorKind::InvalidKey`] before it is sent.
///
/// This trait is sealed.
pub trait IntoIdempotencyKey: sealed::ToKey {}

impl<K: sealed::ToKey> IntoIdempotencyKey for K {}

pub(crate) mod sealed {
    use super::{Cause, IdempotencyKey, Uuid};

    pub trait ToKey {
        fn to_key(&self) -> Result<IdempotencyKey, Cause>;
    }

    impl ToKey for IdempotencyKey {
        fn to_key(&self) -> Result<IdempotencyKey, Cause> {
            Ok(self.clone())
        }
    }

    impl ToKey for Uuid {
        fn to_key(&self) -> Result<IdempotencyKey, Cause> {
            Ok(IdempotencyKey::from(*self))
        }
    }

    impl ToKey for str {
        fn to_key(&self) -> Result<IdempotencyKey, Cause> {
            IdempotencyKey::check(self)
        }
    }

    impl ToKey for String {
        fn to_key(&self) -> Result<IdempotencyKey, Cause> {
            IdempotencyKey::check(self)
        }
    }

    impl<K: ToKey + ?Sized> ToKey for &K {
        fn to_key(&self) -> Result<IdempotencyKey, Cause> {
            K::to_key(self)
        }
    }
}
