//! The responses that the fake is given to serve. `try-spec --calls` decodes them.

use serde_json::{Value, json};
use shopeazy_codegen::generator::samples::{Samples, samples};

use super::*;

/// Of one GET with a `cursor` and a `page`, whose response is the schema `A`.
fn samples_of(schemas: Value) -> Samples {
    let response = json!({"content": {"application/json": {"schema": reference("A")}}});
    let query = |name, ty| json!({"name": name, "in": "query", "schema": {"type": ty}});
    let parameters = [query("cursor", "string"), query("page", "integer")];
    let document = json!({
        "openapi": "3.1.0",
        "paths": {"/a": {"get": {"parameters": parameters, "responses": {"203": response}}}},
        "components": {"schemas": schemas},
    });
    samples(&api_of("a.json", document.to_string(), Side::Merchant, &Pins::default()).unwrap())
        .unwrap()
}

fn sample_of(schemas: Value) -> Value {
    samples_of(schemas).json.parse::<Value>().unwrap()["operations"][0].take()
}

#[test]
fn a_body_has_its_required_fields_and_its_top_level_optional_scalars() {
    let sample = sample_of(json!({
        "A": {"required": ["b", "parent", "day"], "properties": {
            "b": reference("B"),
            "parent": {"anyOf": [reference("A"), {"type": "null"}]},
            "day": {"type": ["string", "null"], "format": "date"},
            "size": {"enum": ["small", "large"]},
            "spare": reference("B"),
        }},
        "B": {"required": ["n"], "properties": {"n": {"const": 7}, "note": {"type": "string"}}},
    }));
    let expected = json!({
        "method": "GET", "path": "/a", "keyed": false, "status": 203,
        "body": {"b": {"n": 7}, "parent": null, "day": "2026-01-01", "size": "small"},
        "optional": ["size"], "nullable": ["parent", "day"],
    });
    assert_eq!(sample, expected);
}

#[test]
fn a_union_is_its_first_case_that_ends_and_has_that_cases_tag() {
    let sample = sample_of(json!({
        "A": {"oneOf": [reference("Gift"), reference("Tea")], "discriminator": {"propertyName": "kind"}},
        "Gift": {"required": ["of"], "properties": {"of": reference("A")}},
        "Tea": {"properties": {"grams": {"type": "integer"}}},
    }));
    assert_eq!(sample["body"], json!({"grams": 1, "kind": "Tea"}));
    assert_eq!(sample["tags"], json!(["/kind"]));
}

#[test]
fn a_list_has_one_item_and_says_that_it_ends() {
    let items = json!({"items": {"properties": {"id": {"type": "string"}}}});
    let by_cursor = json!({"A": {"properties": {
        "result": {"properties": {"data": items}},
        "nextCursor": {"type": "string"},
    }}});
    let sample = sample_of(by_cursor);
    assert_eq!(sample["body"], json!({"result": {"data": [{"id": "sample"}]}, "nextCursor": null}));
    assert_eq!(sample["list"], json!({"items": "/result/data", "parameter": "cursor"}));

    let sample =
        sample_of(json!({"A": {"properties": {"data": items, "total": {"type": "number"}}}}));
    assert_eq!(sample["body"], json!({"data": [{"id": "sample"}], "total": 1}));
    assert_eq!(sample["list"]["first"], 1);
}

#[test]
fn required_fields_that_never_end_or_multiply_give_a_warning_and_no_sample() {
    let holds_two = |of: String| json!({"required": ["x", "y"], "properties": {"x": reference(&of), "y": reference(&of)}});
    let mut doubling =
        Value::from_iter((0..40).map(|n| (format!("T{n}"), holds_two(format!("T{}", n + 1)))));
    doubling["T40"] = json!({"type": "string"});
    doubling["A"] = holds_two("T0".into());
    for schemas in [doubling, json!({"A": holds_two("A".into())})] {
        let Samples { json, warnings } = samples_of(schemas);
        assert!(!json.contains("/a") && warnings[0].place == "GET /a", "{json}");
    }
}
