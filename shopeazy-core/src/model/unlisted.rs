//! What a model holds besides its listed fields.

use serde::Serialize;
use serde::de::{self, DeserializeSeed, Deserializer};
use serde_transcode::Transcoder;

use crate::json::{self, Members, Portable};

/// In bytes. serde_json writes in small pieces, each of which could otherwise move the text.
const ROOM_FOR_A_FIELD: usize = 64;

/// Boxed, because it is nearly always empty and every model has one.
#[derive(Clone, Default, PartialEq)]
#[expect(missing_debug_implementations, reason = "its values must not be printed")]
pub struct Unlisted(pub(super) Option<Box<Contents>>);

#[derive(Clone, Default)]
pub(super) struct Contents {
    /// The fields that the spec lacks, and extras, which win over a listed field of the same name.
    /// They are the text of one JSON object, since a map of many small fields would take ten times
    /// the memory of the response. It is empty while there are none.
    object: Vec<u8>,
    /// Listed optional fields that arrived as `null`, so that they are written back that way.
    pub nulls: Vec<&'static str>,
    /// Extras that are not JSON. The model then fails to serialise.
    pub unwritable: Vec<String>,
}

impl Unlisted {
    /// Sets an extra field.
    pub fn insert(&mut self, name: String, value: &impl Serialize) {
        self.contents_mut().unwritable.retain(|other| *other != name);
        if !json::to_raw(value).is_ok_and(|json| self.push(&name, &json).is_ok()) {
            self.contents_mut().unwritable.push(name);
        }
    }

    /// Drops what an earlier `with_extra` or a response left under a listed field's name, so that
    /// the field's setter has the last word.
    #[inline]
    pub fn remove(&mut self, name: &str) {
        if let Some(contents) = self.0.take() {
            self.0 = contents.without(name).map(Box::new);
        }
    }

    /// An unlisted field, if it is a string that needs no escapes, as a union's tag is.
    pub fn text(&self, name: &str) -> Option<&str> {
        serde_json::from_str(self.fields().remove(name)?.get()).ok()
    }

    fn push(&mut self, name: &str, value: &impl Serialize) -> serde_json::Result<()> {
        let object = &mut self.contents_mut().object;
        object.reserve(ROOM_FOR_A_FIELD);
        match object.last_mut() {
            Some(closing_brace) => *closing_brace = b',',
            None => object.push(b'{'),
        }
        serde_json::to_writer(&mut *object, name)?;
        object.push(b':');
        serde_json::to_writer(&mut *object, value)?;
        object.push(b'}');
        Ok(())
    }

    pub(super) fn fields(&self) -> Members<'_> {
        self.0.as_deref().map(Contents::fields).unwrap_or_default()
    }

    pub(super) fn arrived_null(&self, name: &str) -> bool {
        self.0.as_ref().is_some_and(|contents| contents.nulls.contains(&name))
    }

    pub(super) fn contents_mut(&mut self) -> &mut Contents {
        self.0.get_or_insert_default()
    }
}

/// Reads the value of an unlisted field from any serde format. A `RawValue` can be read only
/// straight from JSON, so it fails under `flatten`, `untagged` and CBOR, which users apply to models.
pub(super) struct UnlistedField<'a> {
    pub name: &'a str,
    pub into: &'a mut Unlisted,
}

impl<'de> DeserializeSeed<'de> for UnlistedField<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        self.into.push(self.name, &Transcoder::new(input)).map_err(de::Error::custom)
    }
}

impl Contents {
    /// `None` if nothing else is left.
    fn without(mut self, name: &str) -> Option<Self> {
        let mut fields = self.fields();
        if fields.remove(name).is_some() {
            // Text that is already JSON is always written.
            self.object = match fields.is_empty() {
                true => Vec::new(),
                false => serde_json::to_vec(&fields).unwrap_or_default(),
            };
        }
        self.nulls.retain(|other| *other != name);
        self.unwritable.retain(|other| other != name);
        let is_empty =
            self.object.is_empty() && self.nulls.is_empty() && self.unwritable.is_empty();
        if is_empty { None } else { Some(self) }
    }

    fn fields(&self) -> Members<'_> {
        serde_json::from_slice(&self.object).unwrap_or_default()
    }
}

impl PartialEq for Contents {
    fn eq(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other]
            .map(|it| it.fields().into_iter().map(|(name, value)| (name, Portable(value))));
        (&self.nulls, &self.unwritable) == (&other.nulls, &other.unwritable) && ours.eq(theirs)
    }
}
