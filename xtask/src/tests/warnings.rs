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

#[test]
fn a_misspelt_keyword_or_required_field_is_a_warning_that_names_its_place() {
    let with = |more: Value| {
        let mut schema = product();
        json_patch::merge(&mut schema, &more);
        json!({"responses": {"200": {"content": {"application/json": {"schema": schema}}}}})
    };
    for (operation, expected) in [
        (with(json!({"requried": ["id"]})), "/schema/requried: OpenAPI has no such keyword"),
        (with(json!({"required": ["di"]})), "/schema: `required` names \"di\""),
        (
            with(json!({"properties": {"id": {"required": true}}})),
            "/id: `required: true` is ignored",
        ),
        (json!({"operationID": "a"}), "/get/operationID: "),
        (json!({"parameters": [{"name": "a", "in": "query", "requird": true}]}), "/0/requird: "),
    ] {
        let api = merchant(json!({"openapi": "3.1.0", "paths": {"/a": {"get": operation}}}));
        let warnings = Vec::from_iter(api.warnings.iter().map(ToString::to_string));
        assert!(matches!(&warnings[..], [only] if only.contains(expected)), "{warnings:?}");
    }
    let sound = with(json!({"x-note": 1, "properties": {"requried": {"example": {"a": 1}}}}));
    let api = merchant(json!({"openapi": "3.1.0", "paths": {"/a": {"get": sound}}}));
    assert!(api.warnings.is_empty());
}
