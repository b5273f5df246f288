//! Names for models that have none.

use crate::generator::name::singular;

/// What to call a model that `components` does not name.
#[derive(Clone)]
pub struct Hint {
    pub words: String,
    /// A whole body or component, which is a struct even with no fields, so that it can grow.
    pub is_whole: bool,
    /// What it is to its owner, if equal schemas that are the same to theirs may share its type.
    pub meaning: Option<String>,
}

impl Hint {
    pub fn whole(words: impl Into<String>) -> Self {
        Self { words: words.into(), is_whole: true, meaning: None }
    }

    pub fn part(owner: &str, part: &str) -> Self {
        Self { words: format!("{owner} {part}"), is_whole: false, meaning: Some(part.to_owned()) }
    }

    pub fn item(&self) -> Self {
        let words = singular(&self.words).unwrap_or_else(|| format!("{} item", self.words));
        Self { words, is_whole: false, meaning: self.meaning.as_ref().map(|it| format!("{it}[]")) }
    }
}
