//! The parts of a document that the generator never looked at. They are found by watching it read,
//! so a keyword that it has never heard of is among them.

use serde_json::Value;

use super::Node;
use super::reads::Reads;

/// Prose and samples, which change no code.
const ANNOTATIONS: [&str; 8] =
    ["description", "example", "examples", "externalDocs", "info", "summary", "tags", "title"];
/// Their keys are names, and not keywords.
const MAPS_OF_NAMES: [&str; 2] = ["properties", "schemas"];

impl Reads {
    /// The outermost places in which nothing was read.
    pub fn unused(&self, document: &Value) -> Vec<String> {
        let mut places = Vec::new();
        self.search(&Node::root(document), false, &mut places);
        places
    }

    /// Returns whether anything in `node` was read.
    fn search(&self, node: &Node<'_>, holds_names: bool, places: &mut Vec<String>) -> bool {
        if self.whole.borrow().contains(&std::ptr::from_ref(node.value)) {
            return true;
        }
        let (prose, entries): (Vec<_>, Vec<_>) = node
            .entries()
            .into_iter()
            .partition(|(key, _)| !holds_names && ANNOTATIONS.contains(key));
        let objects = node.items().into_iter().filter(|item| item.value.is_object());
        let inner: Vec<_> = entries.into_iter().chain(objects.map(|item| ("", item))).collect();
        if inner.is_empty() {
            // An object of prose alone, such as a response with no body, has nothing to use.
            let is_used = self.has_seen(node);
            places.extend((!is_used && !node.value.is_object()).then(|| node.place.to_string()));
            return is_used;
        }
        let (start, mut is_any_read) =
            (places.len(), prose.iter().any(|(_, it)| self.has_seen(it)));
        for (key, child) in inner {
            let is_map = !holds_names && MAPS_OF_NAMES.contains(&key);
            is_any_read |= self.search(&child, is_map, places) || is_map && self.has_seen(&child);
        }
        if !is_any_read && places.len() > start && !(holds_names && self.has_seen(node)) {
            places.truncate(start);
            places.push(node.place.to_string());
        }
        is_any_read
    }

    fn has_seen(&self, node: &Node<'_>) -> bool {
        self.seen.borrow().contains(&std::ptr::from_ref(node.value))
    }
}
