//! What the generator cannot do as the document says, and warns of.

use serde_json::{Value, json};

use super::*;

fn merchant(document: Value) -> Api {
    api_of("a.json", document.to_string(), Side::Merchant, &Pins::default()).unwrap()
}

fn product() -> Value {
    json!({"properties": {"id": {"type": "string"}, "title": {"type": "string"}}})
}

#[test]
fn a_scheme_that_cannot_be_sent_is_a_warning() {
    for (name, cause) in [("basic", "cannot send"), ("nowhere", "not declared")] {
        let mut document = json!({"openapi": "3.1.0", "paths": {"/a": {"get": {}}}});
        document["security"] = json!([{name: []}]);
        document["components"] =
            json!({"securitySchemes": {"basic": {"type": "http", "scheme": "basic"}}});
        assert!(merchant(document).warnings[0].text.contains(cause));
    }
}

#[test]
fn what_would_be_sent_otherwise_than_the_document_says_is_a_warning() {
    let form = |encoding: Value| {
        json!({"requestBody": {"content": {"multipart/form-data": {
            "schema": {"properties": {"part": product()}}, "encoding": {"part": encoding},
        }}}})
    };
    for (operation, cause) in [
        (form(json!({"contentType": "application/xml"})), "sent as JSON"),
        (form(json!({"headers": {}})), "not supported"),
        (json!({"parameters": [{"name": "id", "in": "path", "style": "matrix"}]}), "`matrix`"),
        (json!({"responses": {"302": {}, "default": {}}}), "redirect"),
    ] {
        let document = json!({"openapi": "3.1.0", "paths": {"/{id}": {"post": operation}}});
        assert!(merchant(document).warnings[0].text.contains(cause));
    }
}
