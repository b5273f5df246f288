//! A value that knows its place in the document, so that every message can name it.

use std::rc::Rc;

use anyhow::{Error, Result, anyhow};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::reads::Reads;
use crate::generator::model::{Docs, Note};

/// How many `$ref`s, `allOf`s, unions and lists may stand between two objects.
pub const MOST_LINKS: usize = 64;

#[derive(Clone)]
pub struct Node<'d> {
    document: &'d Value,
    reads: Option<&'d Reads>,
    pub value: &'d Value,
    /// A JSON pointer, with a leading `#`.
    pub place: Rc<str>,
}

pub enum Link<'d> {
    To(Node<'d>),
    Dangling(Note),
}

impl<'d> Node<'d> {
    pub fn root(document: &'d Value) -> Self {
        Self { document, reads: None, value: document, place: "#".into() }
    }

    /// Notes in `reads` all that is looked at through this node.
    pub fn watched_by(self, reads: Option<&'d Reads>) -> Self {
        Self { reads, ..self }
    }

    /// The value under `key`, `null` included.
    pub fn raw(&self, key: &str) -> Option<&'d Value> {
        let value = self.value.get(key)?;
        self.reads.inspect(|reads| reads.note(value));
        Some(value)
    }

    /// Says that all within this node is used, though it is not looked at.
    pub fn count_as_read(&self) {
        self.reads.inspect(|reads| reads.note_whole(self.value));
    }

    /// Tells this node from an equal one elsewhere.
    pub fn identity(&self) -> usize {
        std::ptr::from_ref(self.value).addr()
    }

    pub fn get(&self, key: &str) -> Option<Self> {
        self.raw(key).filter(|value| !value.is_null()).map(|value| self.child(key, value))
    }

    /// The node at another place in the same document.
    pub fn at(&self, place: &str) -> Option<Self> {
        let value = self.document.pointer(place.strip_prefix('#')?)?;
        Some(Self { value, place: place.into(), ..*self })
    }

    pub fn has(&self, key: &str) -> bool {
        self.raw(key).is_some()
    }

    pub fn text(&self, key: &str) -> Option<&'d str> {
        self.raw(key)?.as_str()
    }

    pub fn flag(&self, key: &str) -> bool {
        self.raw(key) == Some(&Value::Bool(true))
    }

    pub fn entries(&self) -> Vec<(&'d str, Self)> {
        let fields = self.value.as_object().into_iter().flatten();
        fields.map(|(key, value)| (key.as_str(), self.child(key, value))).collect()
    }

    pub fn items(&self) -> Vec<Self> {
        let items = self.value.as_array().into_iter().flatten().enumerate();
        items.map(|(index, value)| self.child(&index.to_string(), value)).collect()
    }

    pub fn entries_of(&self, key: &str) -> Vec<(&'d str, Self)> {
        self.get(key).map(|node| node.entries()).unwrap_or_default()
    }

    pub fn items_of(&self, key: &str) -> Vec<Self> {
        self.get(key).map(|node| node.items()).unwrap_or_default()
    }

    /// The name of the schema in `components` that this is, if it is one.
    pub fn component_name(&self) -> Option<String> {
        let name = self.place.strip_prefix("#/components/schemas/")?;
        (!name.contains('/')).then(|| name.replace("~1", "/").replace("~0", "~"))
    }

    pub fn docs(&self) -> Docs {
        let (summary, description) = (self.text("summary"), self.text("description"));
        let summary = summary.filter(|_| summary != description);
        Docs {
            text: summary.into_iter().chain(description).collect::<Vec<_>>().join("\n\n"),
            assumed: self.text("x-evidence") == Some("assumed"),
            deprecated: self.flag("deprecated"),
        }
    }

    /// Where this node's `$ref` points, if it has one.
    pub fn link(&self) -> Result<Option<Link<'d>>> {
        let Some(reference) = self.text("$ref") else { return Ok(None) };
        if !reference.starts_with('#') {
            return Err(self.error(format!(
                "the $ref {reference:?} is external, and only this file is read: \
                 bundle the document into one file"
            )));
        }
        Ok(Some(match self.at(&percent_decode_str(reference).decode_utf8_lossy()) {
            Some(target) => Link::To(target),
            None => Link::Dangling(self.note(format!("the $ref {reference:?} points to nothing"))),
        }))
    }

    /// The node at the end of any chain of `$ref`s.
    pub fn follow(&self) -> Result<Link<'d>> {
        let mut node = self.clone();
        for _ in 0..MOST_LINKS {
            match node.link()? {
                None => return Ok(Link::To(node)),
                Some(Link::To(target)) => node = target,
                Some(dangling) => return Ok(dangling),
            }
        }
        Err(self.error(format!("the $ref is cyclic, or a chain over the limit of {MOST_LINKS}")))
    }

    pub fn note(&self, text: impl Into<String>) -> Note {
        Note::new(&*self.place, text)
    }

    pub fn error(&self, text: impl Into<String>) -> Error {
        anyhow!("{}", self.note(text))
    }

    fn child(&self, key: &str, value: &'d Value) -> Self {
        let key = key.replace('~', "~0").replace('/', "~1");
        Self { value, place: format!("{}/{key}", self.place).into(), ..*self }
    }
}
