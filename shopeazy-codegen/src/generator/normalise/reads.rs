//! Which values of a document the generator has looked at.

use std::cell::RefCell;
use std::collections::HashSet;

use serde_json::Value;

#[derive(Default)]
pub struct Reads {
    pub(super) seen: RefCell<HashSet<*const Value>>,
    pub(super) whole: RefCell<HashSet<*const Value>>,
}

impl Reads {
    pub fn note(&self, value: &Value) {
        self.seen.borrow_mut().insert(value);
    }

    pub fn note_whole(&self, value: &Value) {
        self.whole.borrow_mut().insert(value);
    }
}
