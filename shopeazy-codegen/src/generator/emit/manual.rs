//! What a method's docs say beyond the document's own words.

use super::markdown::{code, make_safe};
use super::types::Types;
use crate::generator::model::{Operation, Safety, Side, Type};

const REDIRECT: &str = "\
**It succeeds with a redirect**, which the client never follows. So the call gives an `Error` whose
`http_status` is a 3xx, and the address is in
`error.headers().and_then(|headers| headers.get(\"location\"))`.";

/// Our own paragraphs of a method's docs.
pub fn manual(operation: &Operation, side: Side, types: &Types<'_>) -> Vec<String> {
    let rule = match (operation.safety, side) {
        (Safety::Read, _) => "It is a read, and carries no key.",
        (Safety::KeyedWrite, Side::Storefront) => {
            "Each call takes a fresh key.\n\
             To make two calls one action, give both the same `idempotency_key`."
        }
        (Safety::KeyedWrite, Side::Merchant) => {
            "It needs a key.\nTake a new one for each action, and keep it for every resend."
        }
        (Safety::UnkeyedWrite, _) => {
            "It takes no key, so it is not resent once it may have applied."
        }
    };
    let mut paragraphs = vec![format!("Sends {}. {rule}", code(&operation.route()))];
    let described = operation.arguments.iter().filter_map(|argument| {
        let name = code(argument.name.trim_start_matches("r#"));
        Some(format!("- {name}: {}", one_line(&argument.docs.text)?))
    });
    paragraphs.push(described.collect::<Vec<_>>().join("\n"));
    paragraphs.extend(operation.params.iter().map(|params| {
        format!("Give [`{}`] to the call's `params` for the other parameters.", types.text(params))
    }));
    paragraphs.extend(operation.listed.iter().map(|listed| {
        let item = link(&listed.item, types);
        format!(
            "This is one page. The call's `items` gives each {item} of it and of all later pages."
        )
    }));
    paragraphs.extend(operation.only_redirects.then(|| REDIRECT.to_owned()));
    paragraphs.push("# Errors".into());
    paragraphs.push("The `advice` of the call's `Error` says what to do next.".into());
    let has_bodies = operation.errors.iter().any(|error| error.ty.is_some());
    if let Some(last) = paragraphs.last_mut().filter(|_| has_bodies) {
        last.push_str(" Its `body_as` reads the types below.");
    }
    let statuses = operation.errors.iter().map(|error| {
        let status =
            if error.status == "default" { "Any other".into() } else { code(&error.status) };
        let ty = error.ty.as_ref().map(|ty| format!(", with {}", link(ty, types)));
        let text = one_line(&error.description).map(|text| format!(": {text}"));
        format!("- {status}{}{}", ty.unwrap_or_default(), text.unwrap_or_default())
    });
    paragraphs.push(statuses.collect::<Vec<_>>().join("\n"));
    paragraphs
}

/// A type's name, as a link if it is a model.
pub fn link(ty: &Type, types: &Types<'_>) -> String {
    let text = code(&types.text(ty.without_null()).replace("sdk::", ""));
    if matches!(ty.without_null(), Type::Model(_)) { format!("[{text}]") } else { text }
}

/// A document's text, if it can be made to stay one item of a list.
fn one_line(text: &str) -> Option<String> {
    let text = make_safe(&text.split_whitespace().collect::<Vec<_>>().join(" "));
    Some(text).filter(|text| !text.is_empty() && !text.contains('\n'))
}
