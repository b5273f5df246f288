//! Files that are broken, too large, or only saved in another way.

use std::fs::File;

use serde_json::{Value, json};
use shopeazy_codegen::generator::emit::emit;
use shopeazy_codegen::generator::load;

use super::*;
use crate::generate::{constructs, generate};
use crate::project::mirror;

fn try_file(name: &str, content: impl AsRef<[u8]>) -> Result<Api> {
    api_of(name, content, Side::Merchant, &Pins::default())
}

fn with_schemas(schemas: Value) -> Result<Api> {
    try_file("a.json", json!({"openapi": "3.1.0", "components": {"schemas": schemas}}).to_string())
}

#[test]
fn a_broken_document_is_named_with_its_place() {
    let paths = |paths| format!("openapi: 3.1.0\npaths: {paths}");
    let cases = [
        ("openapi: 3.1.0\npaths: {\n".into(), &["YAML", "line 3"][..]),
        ("a: 1\nb:\n  c: 1\n  c: 2".into(), &["\"c\" is repeated", "line"]),
        (String::new(), &["not an OpenAPI document"]),
        ("swagger: '2.0'".into(), &["#/swagger", "Swagger 2"]),
        ("openapi: 3.10.0".into(), &["#/openapi", "only OpenAPI 3.0 and 3.1"]),
        (paths("[]"), &["#/paths", "must be an object"]),
        (paths("{/a: {get: 1}}"), &["#/paths/~1a/get", "must be an object"]),
        (paths("{/a: {GET: {}}}"), &["#/paths/~1a/GET", "lower case"]),
        (paths("{/a/../b: {get: {}}}"), &["#/paths/~1a~1..~1b", "'..'"]),
        (paths("{'/a/{b': {get: {}}}"), &["unmatched brace"]),
        (paths("{/a: {get: {parameters: [{in: body}]}}}"), &["#/paths/~1a/get/parameters/0"]),
        (paths("{/a: {$ref: '#/paths/~1a'}}"), &["#/paths/~1a", "cyclic"]),
    ];
    for (content, parts) in cases {
        assert_fails_with(try_file("a.yaml", content), parts);
    }
    assert_fails_with(try_file("a.json", "{\n\"a\": }"), &["a.json", "JSON", "line 2"]);
    assert_fails_with(try_file("a.json", b"\xff\xfe{\0}\0"), &["UTF-8"]);
}

#[test]
fn an_external_or_cyclic_ref_stops_and_a_dangling_one_warns() {
    let external = json!({"A": {"properties": {"b": {"$ref": "other.yaml#/B"}}}});
    assert_fails_with(with_schemas(external), &["#/components/schemas/A/properties/b", "external"]);
    let cyclic = json!({"A": reference("B"), "B": reference("A")});
    assert_fails_with(with_schemas(cyclic), &["#/components/schemas/A", "cyclic"]);

    let api = with_schemas(json!({"A": {"properties": {"b": reference("B")}}})).unwrap();
    let places: Vec<_> = api.fallbacks.iter().map(|note| &note.place).collect();
    assert_eq!(places, ["#/components/schemas/A/properties/b"]);
}

#[test]
fn input_past_a_limit_is_refused() {
    let (_folder, huge) = temporary_file("a.yaml", "");
    File::options().write(true).open(&huge).unwrap().set_len(65 << 20).unwrap();
    assert_fails_with(load::read(&huge), &["64 MiB"]);

    for name in ["a.json", "a.yaml"] {
        assert_fails_with(try_file(name, "[".repeat(1_000_000)), &["100 levels", "line 1"]);
    }
    assert_fails_with(try_file("a.yaml", "- ".repeat(1000)), &["100 levels", "line 1"]);
    let doubling: String =
        (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    assert_fails_with(try_file("a.yaml", format!("a0: &a0 x\n{doubling}")), &["limit"]);

    for keyword in ["allOf", "oneOf"] {
        let chain = (0..1000).map(|n| (n.to_string(), json!({ keyword: [reference(n + 1)] })));
        assert_fails_with(with_schemas(chain.collect()), &["#/components/schemas/", "limit of 64"]);
    }
}

#[test]
fn a_long_chain_of_objects_is_no_limit() {
    let link = |n: u32| {
        (
            format!("T{n}"),
            json!({"properties": {"next": reference(format!("T{}", (n + 1) % 3000))}}),
        )
    };
    assert_eq!(with_schemas((0..3000).map(link).collect()).unwrap().emitted.len(), 3000);
}

#[test]
fn a_bom_crlf_or_json_gives_the_same_code() {
    let path = first_release("storefront.yaml");
    let (yaml, json) =
        (fs::read_to_string(&path).unwrap(), format!("{:#}", load::read(&path).unwrap()));
    let code = |name, text: &str| emit(&try_file(name, text).unwrap()).unwrap();
    for (name, text) in [("a.yaml", &yaml), ("a.json", &json), ("a.yml", &json)] {
        assert_eq!(
            code(name, &format!("\u{feff}{}", text.replace('\n', "\r\n"))),
            code("a.yaml", &yaml)
        );
    }
}

#[test]
fn yaml_merges_and_javascripts_bounds_are_read() {
    let (_folder, path) =
        temporary_file("a.yaml", "a: &a {b: 1, c: 1}\nd: {<<: *a, c: -9223372036854776000}");
    assert_eq!(load::read(&path).unwrap()["d"], json!({"b": 1, "c": -9.223372036854776e18}));
}

#[test]
fn a_failure_leaves_the_bindings_as_they_were() {
    let folder = TempDir::new().unwrap();
    let copy = Project { root: folder.path().into() };
    let (storefront, merchant) =
        (include_str!("swap/storefront.yaml"), include_str!("swap/merchant.yaml"));
    mirror(&copy.root, &files_with_specs(storefront, merchant), false).unwrap();
    assert_fails_with(generate(&copy, true), &["not current", "orders.rs"]);

    let files = files_with_specs(storefront, "swagger: '2.0'");
    mirror(&copy.root, &files, false).unwrap();
    assert_fails_with(generate(&copy, false), &["merchant.yaml", "Swagger 2"]);
    assert!(read_files(&copy.root).unwrap() == files);
}

#[test]
fn no_damage_to_a_document_causes_a_panic_or_rust_that_does_not_parse() {
    let junk = [
        json!(null),
        json!(true),
        json!(-1),
        json!(""),
        json!("{"),
        json!([]),
        json!([[]]),
        json!({}),
        json!({"$ref": "#"}),
    ];
    let mut random = fastrand::Rng::with_seed(3);
    let mut specs = constructs(&project());
    specs.sort_by(|a, b| a.2.cmp(&b.2));
    for (_, side, spec) in specs {
        let document = load::read(&spec).unwrap();
        let mut places = vec![String::new()];
        let mut next = 0;
        while let Some(place) = places.get(next).cloned() {
            let node = shopeazy_codegen::generator::normalise::Node::root(&document)
                .at(&format!("#{place}"))
                .unwrap();
            let children = node.entries().into_iter().map(|(_, child)| child).chain(node.items());
            places.extend(children.map(|child| child.place[1..].to_owned()));
            next += 1;
        }
        for _ in 0..60 {
            let (mut damaged, place) = (document.clone(), random.choice(&places).unwrap());
            let elsewhere = random.choice(&places).unwrap();
            *damaged.pointer_mut(place).unwrap() = match random.u8(..3) {
                0 => random.choice(&junk).unwrap().clone(),
                1 => json!({ "$ref": format!("#{elsewhere}") }),
                _ => document.pointer(elsewhere).unwrap().clone(),
            };
            if let Ok(api) = api_of("a.json", damaged.to_string(), side, &Pins::default()) {
                assert!(emit(&api).is_ok(), "{damaged}");
            }
        }
    }
}

#[test]
fn an_unquoted_value_of_a_string_enum_is_kept_and_named() {
    let spec = "openapi: 3.1.0\npaths: {/a: {get: {responses: {'200': {content: {application/json: \
                {schema: {type: string, enum: [yes, no, false, 12]}}}}}}}}";
    let api = api_of("a.yaml", spec, Side::Merchant, &Pins::default()).unwrap();
    let source = format!("{:?}", shopeazy_codegen::generator::emit::emit(&api).unwrap());
    for value in ["yes", "no", "false", "12"] {
        assert!(source.contains(&format!(r#"\"{value}\""#)), "no {value} in {source}");
    }
    let warnings =
        Vec::from_iter(api.warnings.iter().map(|it| &it.text).filter(|it| it.contains("quote it")));
    assert!(
        matches!(warnings[..], [one, two] if one.contains("false") && two.contains("12")),
        "{warnings:?}"
    );
}
