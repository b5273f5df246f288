//! Paths and their operations, with the rule for which of them carry a key.

use anyhow::Result;

use super::Normaliser;
use super::node::{Link, Node};
use crate::generator::model::{Name, Operation, Safety, Side, path_pattern};
use crate::generator::name::words;

pub const METHODS: [&str; 8] =
    ["get", "put", "post", "delete", "options", "head", "patch", "trace"];

/// ShopEazy's documentation promises that these take a key, whatever its spec says.
const KEYED_STOREFRONT_WRITES: [&str; 2] =
    ["POST /v1/store/orders", "POST /v1/store/orders/{}/pay"];

impl<'d> Normaliser<'d> {
    pub fn read_operations(&mut self) -> Result<()> {
        if let Some(paths) = self.root.get("paths") {
            expect_object(&paths)?;
        }
        for (path, item) in self.root.entries_of("paths") {
            if path.starts_with("x-") {
                continue;
            }
            let item = match item.follow()? {
                Link::To(item) => item,
                Link::Dangling(note) => anyhow::bail!("{note}"),
            };
            expect_object(&item)?;
            for (method, node) in item.entries() {
                if METHODS.contains(&method) {
                    expect_object(&node)?;
                    let operation = self.operation(method, path, &item, &node)?;
                    self.api.operations.push(operation);
                } else if METHODS.contains(&&*method.to_lowercase()) {
                    return Err(node.error("a method must be written in lower case"));
                }
            }
        }
        Ok(())
    }

    fn operation(
        &mut self,
        method: &str,
        path: &str,
        item: &Node<'d>,
        node: &Node<'d>,
    ) -> Result<Operation> {
        // A fragment is never sent. Documents use one to give a path two operations.
        let path = path.split('#').next().unwrap_or(path);
        let path = format!("{}{path}", server_prefix([node, item, &self.root]));
        check_path(&path).map_err(|why| item.error(format!("the path {why}")))?;
        let id = node.text("operationId").filter(|id| !words(id).is_empty());
        let name = id.map_or_else(|| name_from_path(method, &path), without_controller);
        let tags =
            Vec::from_iter(node.items_of("tags").iter().filter_map(|tag| tag.value.as_str()));
        let tag = tags.first().copied();
        let resource = tag.or_else(|| path_nouns(&path).next()).unwrap_or("root").to_owned();

        let mut parameters = self.parameters(&path, [item, node], &name)?;
        self.add_credentials(node, &mut parameters)?;
        self.read_callbacks(node, &name)?;
        let method = method.to_uppercase();
        let body = self.body(node, &name)?;
        let (response, status) = self.response(node, &name)?;
        Ok(Operation {
            id: id.map(str::to_owned),
            tags: tags.into_iter().map(str::to_owned).collect(),
            safety: safety(self.api.side, &method, &path, parameters.declares_key),
            body,
            response,
            status,
            errors: self.errors(node, &name)?,
            only_redirects: self.note_if_only_redirects(node),
            paging: None,
            listed: None,
            arguments: parameters.arguments,
            optional: parameters.optional,
            params: None,
            docs: node.docs(),
            resource: Name::hint(resource),
            name: Name::hint(name),
            method,
            path,
        })
    }
}

fn safety(side: Side, method: &str, path: &str, declares_key: bool) -> Safety {
    let is_documented =
        KEYED_STOREFRONT_WRITES.contains(&&*format!("{method} {}", path_pattern(path)));
    match (side, method) {
        (_, "GET") => Safety::Read,
        (Side::Merchant, _) => Safety::KeyedWrite,
        _ if declares_key || is_documented => Safety::KeyedWrite,
        (_, "HEAD" | "OPTIONS") => Safety::Read,
        _ => Safety::UnkeyedWrite,
    }
}

fn expect_object(node: &Node<'_>) -> Result<()> {
    if node.value.is_object() { Ok(()) } else { Err(node.error("it must be an object")) }
}

/// The path of the nearest server. Its host is the client's to choose.
fn server_prefix(nearest_first: [&Node<'_>; 3]) -> String {
    let first_server = |node: &Node<'_>| -> Option<String> {
        let server = node.items_of("servers").into_iter().next()?;
        let variables = server.entries_of("variables").into_iter();
        Some(variables.fold(server.text("url")?.to_owned(), |url, (name, variable)| {
            url.replace(&format!("{{{name}}}"), variable.text("default").unwrap_or_default())
        }))
    };
    let url = nearest_first.into_iter().find_map(first_server).unwrap_or_default();
    let after_scheme = url.split_once("//").map_or(&*url, |(_, rest)| rest);
    let path = after_scheme.find('/').map_or("", |start| &after_scheme[start..]);
    path.trim_end_matches('/').to_owned()
}

/// The core trusts a generated path, so it must be one that cannot leave the base URL.
fn check_path(path: &str) -> Result<(), &'static str> {
    let is_dots =
        |segment: &str| matches!(&*segment.to_lowercase().replace("%2e", "."), "." | "..");
    if !path.starts_with('/') || path.starts_with("//") {
        Err("must start with a single '/'")
    } else if path.contains(|c: char| c.is_control() || c == '\\' || c == '?') {
        Err("must not hold '?', a backslash or a control character")
    } else if path.split('/').any(is_dots) {
        Err("must not have a '.' or '..' segment")
    } else if path_pattern(path).replace("{}", "").contains(['{', '}']) {
        Err("has an unmatched brace")
    } else {
        Ok(())
    }
}

/// The segments of a path that say what it is about.
fn path_nouns(path: &str) -> impl Iterator<Item = &str> {
    let is_version = |segment: &str| {
        segment.trim_start_matches('v').chars().all(|c| c.is_ascii_digit() || c == '.')
    };
    let is_prefix =
        move |segment: &&str| matches!(*segment, "api" | "store") || is_version(segment);
    path.split('/').skip_while(is_prefix).filter(|segment| !segment.contains('{'))
}

fn name_from_path(method: &str, path: &str) -> String {
    let last = path.rsplit('/').next().filter(|segment| segment.contains('{'));
    let by = last.map(|placeholder| format!("by {placeholder}"));
    [method].into_iter().chain(path_nouns(path)).chain(by.as_deref()).collect::<Vec<_>>().join(" ")
}

/// NestJS calls an operation `OrdersController_create`.
fn without_controller(id: &str) -> String {
    id.replace("Controller_", "_")
}
