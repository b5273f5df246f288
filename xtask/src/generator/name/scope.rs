//! A set of identifiers that must differ.

use std::collections::{HashMap, HashSet};

use heck::ToUpperCamelCase;

use super::words::{spelled_out, words};
use crate::generator::model::Name;

/// Also keeps a file's name within what file systems allow.
const LONGEST_NAME: usize = 120;

#[derive(Clone, Copy, PartialEq)]
pub enum Casing {
    Snake,
    Camel,
}

pub struct Scope {
    casing: Casing,
    /// Names that mean something else here. One gets `suffix` added.
    reserved: &'static [&'static str],
    suffix: &'static str,
    taken: HashSet<String>,
    repeats: HashMap<String, u32>,
}

impl Scope {
    pub fn new(casing: Casing, reserved: &'static [&'static str], suffix: &'static str) -> Self {
        Self { casing, reserved, suffix, taken: HashSet::new(), repeats: HashMap::new() }
    }

    /// Names a group. Pinned names stay, and one that is already good Rust has the next claim, so
    /// that `paid_at` keeps its name beside `paidAt`.
    pub fn name_all<'a>(mut self, names: impl IntoIterator<Item = &'a mut Name>) {
        let mut names: Vec<_> = names.into_iter().collect();
        names.sort_by_cached_key(|name| (!name.pinned, self.identifier(&name.text) != name.text));
        for name in names {
            if name.pinned {
                self.keep(&name.text);
            } else {
                name.text = self.claim(&name.text);
            }
        }
    }

    pub fn keep(&mut self, identifier: &str) {
        self.taken.insert(identifier.to_owned());
    }

    pub fn is_free(&self, text: &str) -> bool {
        !self.taken.contains(&self.identifier(text))
    }

    pub fn claim(&mut self, text: &str) -> String {
        let plain = self.identifier(text);
        let is_taken = self.taken.contains(&plain);
        let mut name = if is_taken { self.identifier(&spelled_out(text)) } else { plain.clone() };
        while self.taken.contains(&name) {
            let repeat = self.repeats.entry(plain.clone()).or_insert(1);
            *repeat += 1;
            let stem = plain.trim_start_matches("r#").trim_end_matches('_');
            let needs_gap = self.casing == Casing::Snake || stem.ends_with(char::is_numeric);
            name = format!("{stem}{}{repeat}", if needs_gap { "_" } else { "" });
        }
        self.keep(&name);
        name
    }

    pub fn identifier(&self, text: &str) -> String {
        // A sign matters: `-created_at` sorts the other way.
        let has_sign = text.starts_with(['-', '+', '<', '>']);
        let mut parts = words(text);
        if has_sign || parts.is_empty() {
            parts = words(&spelled_out(text));
        }
        match parts.first() {
            None => parts.push("empty".to_owned()),
            Some(first) if first.starts_with(char::is_numeric) => parts[0].insert(0, 'n'),
            Some(_) => {}
        }
        let mut name = match self.casing {
            Casing::Snake => parts.join("_"),
            Casing::Camel => parts.join(" ").to_upper_camel_case(),
        };
        name.truncate(LONGEST_NAME);
        if self.reserved.contains(&&*name) || ["self", "Self", "super", "crate"].contains(&&*name) {
            name + self.suffix
        } else if is_keyword(&name) {
            format!("r#{name}")
        } else {
            name
        }
    }
}

pub fn is_keyword(name: &str) -> bool {
    name == "gen" || syn::parse_str::<syn::Ident>(name).is_err()
}
