//! Reading a control request's JSON, with errors that name the mistake and the choices.

use std::time::Duration;

use http::StatusCode;
use serde_json::{Map, Value};

pub(super) type Result<T> = std::result::Result<T, String>;

/// What a field can hold, in words, and how to read that.
pub(super) struct Kind<T>(pub &'static str, pub fn(&Value) -> Option<T>);

pub(super) const ANY: Kind<Value> = Kind("any JSON", |value| Some(value.clone()));
pub(super) const FLAG: Kind<bool> = Kind("true or false", Value::as_bool);
pub(super) const TEXT: Kind<String> = Kind("a string", |value| value.as_str().map(Into::into));
pub(super) const OBJECT: Kind<Map<String, Value>> = Kind("an object", |v| v.as_object().cloned());
pub(super) const COUNT: Kind<u32> =
    Kind("a whole number from 0 to 4294967295", |value| value.as_u64()?.try_into().ok());
pub(super) const SECONDS: Kind<Duration> =
    Kind("a number of seconds, 0 or more", |v| Duration::try_from_secs_f64(v.as_f64()?).ok());
pub(super) const STATUS: Kind<StatusCode> = Kind("an HTTP status from 200 to 599", |value| {
    StatusCode::from_u16(value.as_u64().filter(|code| (200..600).contains(code))? as u16).ok()
});

pub(super) struct Fields {
    given: Map<String, Value>,
    asked_for: Vec<&'static str>,
}

impl Fields {
    /// Reads an object with `read`, and fails if it has a field that `read` did not ask for.
    pub(super) fn read<T>(json: Value, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let Value::Object(given) = json else { return Err("expected a JSON object".into()) };
        let mut fields = Self { given, asked_for: Vec::new() };
        let value = read(&mut fields)?;
        match fields.given.keys().find(|name| !fields.asked_for.contains(&name.as_str())) {
            Some(name) => {
                Err(format!("unknown field {name:?}; the fields are {:?}", fields.asked_for))
            }
            None => Ok(value),
        }
    }

    pub(super) fn optional<T>(&mut self, name: &'static str, kind: Kind<T>) -> Result<Option<T>> {
        self.asked_for.push(name);
        let read = |value| kind.1(value).ok_or_else(|| format!("{name:?} must be {}", kind.0));
        self.given.get(name).filter(|value| !value.is_null()).map(read).transpose()
    }

    pub(super) fn required<T>(&mut self, name: &'static str, kind: Kind<T>) -> Result<T> {
        let expected = kind.0;
        self.optional(name, kind)?.ok_or_else(|| {
            let given = Vec::from_iter(self.given.keys());
            format!("{name:?} is missing from {given:?}; it must be {expected}")
        })
    }

    pub(super) fn choice<T: Copy>(
        &mut self,
        name: &'static str,
        choices: &[(&str, T)],
    ) -> Result<T> {
        let given = self.optional(name, ANY)?.unwrap_or_default();
        let chosen = choices.iter().find(|(choice, _)| given == *choice).map(|(_, value)| *value);
        chosen.ok_or_else(|| {
            let choices = Vec::from_iter(choices.iter().map(|(choice, _)| choice));
            format!("{name:?} is {given}, but must be one of {choices:?}")
        })
    }
}
