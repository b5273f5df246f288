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
    pub fn name_all<'a>(self, names: impl IntoIterator<Item = &'a mut Name>) {
        self.name_by_context(names, |_, _| Vec::new());
    }

    /// The same, but a name that is taken gives way to the first free one of `others`. That is told
    /// the index of the name, and of the one that took it.
    pub fn name_by_context<'a>(
        mut self,
        names: impl IntoIterator<Item = &'a mut Name>,
        others: impl Fn(usize, usize) -> Vec<String>,
    ) {
        let identify = |(at, name): (usize, &'a mut Name)| {
            (if name.pinned { name.text.clone() } else { self.identifier(&name.text) }, at, name)
        };
        let mut names: Vec<_> = names.into_iter().enumerate().map(identify).collect();
        names.sort_by_key(|(plain, _, name)| (!name.pinned, *plain != name.text));
        let (mut holders, mut clashes) = (HashMap::new(), Vec::new());
        for (plain, at, name) in names {
            match *holders.entry(plain.clone()).or_insert(at) {
                rival if rival != at && !name.pinned => clashes.push((at, rival, name)),
                _ => name.text = plain,
            }
        }
        self.taken.extend(holders.into_keys());
        for (at, rival, name) in clashes {
            let free = others(at, rival).into_iter().find(|wish| self.is_free(wish));
            name.text = self.claim(free.as_ref().unwrap_or(&name.text));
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
