//! Which fields stay out of `Debug`. Few documents mark them, so their names are read too.

use crate::generator::model::{Access, Field, Models, Shape, Type};
use crate::generator::name::words;

const SECRET_WORDS: [&str; 16] = [
    "apikey",
    "authorization",
    "credential",
    "credentials",
    "cvc",
    "cvv",
    "jwt",
    "otp",
    "passcode",
    "passphrase",
    "passwd",
    "password",
    "pin",
    "secret",
    "token",
    "tokens",
];
const SECRET_PAIRS: [[&str; 2]; 8] = [
    ["access", "code"],
    ["access", "key"],
    ["api", "key"],
    ["card", "number"],
    ["encryption", "key"],
    ["private", "key"],
    ["security", "code"],
    ["signing", "key"],
];
/// A name that ends in one of these is about a secret, and is not the secret.
const HARMLESS_ENDINGS: [&str; 12] = [
    "at", "count", "date", "endpoint", "expiry", "id", "ids", "in", "method", "name", "status",
    "type",
];

/// Makes a secret's text a `Secret`, and hides a secret of any other type.
pub fn protect(field: &mut Field, models: &Models) {
    if is_secret_name(&field.json) {
        field.ty.change_leaves(&mut |leaf| match (&*leaf, models.shape_of(leaf)) {
            (Type::Text, _) if field.allowed.is_empty() => *leaf = Type::Secret,
            (Type::Secret | Type::Text | Type::Bool | Type::Null, _)
            | (_, Some(Shape::Enum(_))) => {}
            _ => field.redacted = true,
        });
    }
    field.redacted |= field.access == Access::WriteOnly;
}

fn is_secret_name(name: &str) -> bool {
    let words = words(name);
    let words: Vec<_> = words.iter().map(|word| word.trim_end_matches(char::is_numeric)).collect();
    let names_a_secret = words.iter().any(|word| SECRET_WORDS.contains(word))
        || words.windows(2).any(|pair| SECRET_PAIRS.iter().any(|secret| secret == pair));
    names_a_secret && !words.last().is_some_and(|last| HARMLESS_ENDINGS.contains(last))
}
