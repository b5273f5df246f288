//! Pins that would blur or misread the official API, and the way out of them.

use serde_json::{Value, json};

use super::pins::{changed, recorded, released_pins, reread};
use super::*;
use crate::generate::unpin;
use crate::generator::emit::emit;
use crate::project::mirror;

const PAY_ROUTE: &str = "POST /v1/store/orders/{id}/pay";

fn union() -> Value {
    let case = |tag| json!({"required": ["by", "name"], "properties": {"by": {"const": tag}, "name": {"type": "string"}}});
    json!({"oneOf": [case("cash"), case("card")]})
}

fn merchant(document: Value, pins: &Pins) -> Result<Api> {
    api_of("a.json", document.to_string(), Side::Merchant, pins)
}

fn product_pins() -> Pins {
    Pins::read(&first_release("merchant.pins.yaml")).unwrap()
}

/// The two released operations, which respond with these schemas.
fn products(read: Value, updated: Value) -> Value {
    let body = |schema: Value| json!({"content": {"application/json": {"schema": schema}}});
    json!({"openapi": "3.1.0", "paths": {"/v1/stores/{s}/products/{p}": {
        "get": {"operationId": "getProduct", "responses": {"200": body(read)}},
        "patch": {"requestBody": body(product()), "responses": {"200": body(updated)}},
    }}})
}

fn product() -> Value {
    json!({"properties": {"id": {"type": "string"}, "title": {"type": "string"}}})
}

#[test]
fn a_union_behind_a_pin_is_offered_by_a_new_method_and_pinning_changes_nothing() {
    for (schema, route, old, new) in [
        ("Payment", PAY_ROUTE, "orders.pay", "orders.post_pay"),
        ("PayOrder", PAY_ROUTE, "orders.pay", "orders.post_pay"),
        ("Customer", "POST /v1/store/orders", "orders.create", "orders.post"),
    ] {
        let describe = |pins: &Pins| changed(&format!("$/{schema}"), union(), pins).unwrap();
        let api = describe(&released_pins());
        let (now, before) = (recorded(&api), serde_json::to_value(released_pins()).unwrap());
        let pin = &now["operations"][route];
        assert_eq!((&pin["name"], &pin["replaces"]), (&json!(new), &before["operations"][route]));
        assert_eq!(now["models"][schema], before["models"][schema]);
        let mut models = now["models"].as_object().unwrap().iter();
        assert!(models.clone().any(|(_, model)| model["cases"].get("Cash").is_some()));
        assert!(models.all(|(name, _)| !name.ends_with(char::is_numeric)), "{now}");
        assert!(api.warnings[0].text.contains(&format!("{old} is deprecated")));
        let labels = api.operations.iter().filter(|it| it.route() == route);
        assert_eq!(Vec::from_iter(labels.map(|it| it.label(api.side))), [old, old]);

        let pins = reread(&released_pins().extended_to(&api).to_yaml().unwrap()).unwrap();
        assert_eq!(emit(&describe(&pins)).unwrap(), emit(&api).unwrap());
    }
}

#[test]
fn a_faithful_method_whose_name_is_taken_is_called_official() {
    let both = json!({"oneOf": [product(), {"properties": {"gone": {"type": "boolean"}}}]});
    let api = merchant(products(both, product()), &product_pins()).unwrap();
    let names: Vec<_> = api.operations.iter().map(|it| &it.name.text).collect();
    assert_eq!(names, ["get_product", "get_product_official", "update_product"]);
}

#[test]
fn a_model_that_takes_in_more_once_it_is_pinned_does_so_before() {
    let priced = |price: Value| json!({"allOf": [product(), {"properties": {"price": {"properties": price}}}]});
    let document = products(priced(json!({"cents": {}})), priced(json!({"cents": {}, "tax": {}})));
    let api = merchant(document.clone(), &product_pins()).unwrap();
    let pinned = merchant(document, &product_pins().extended_to(&api)).unwrap();
    assert_eq!(emit(&pinned).unwrap(), emit(&api).unwrap());
    assert!(recorded(&api).to_string().contains("tax optional"));
}

#[test]
fn an_envelope_is_a_conflict_and_a_neighbour_is_not() {
    let inside = |name: &str, inner: Value| json!({"properties": {name: inner}});
    let with_own_id = json!({"properties": {"id": {"type": "string"}, "product": product()}});
    for (wrapped, cause) in [
        (inside("data", product()), r#"envelope, at "/data""#),
        (inside("a", inside("b", json!({"items": product()}))), r#"envelope, at "/a/b""#),
        (with_own_id, r#"envelope, at "/product""#),
        (inside("name", json!({"type": "string"})), "none of its fields"),
    ] {
        let result = merchant(products(product(), wrapped), &product_pins());
        assert_fails_with(result, &["Product", cause, "cargo xtask unpin"]);
    }
    let neighbour = json!({"properties": {"id": {"type": "string"}, "shelf": product()}});
    let api = merchant(products(neighbour.clone(), neighbour), &product_pins()).unwrap();
    assert!(api.warnings[0].place.starts_with("Product.title"));
}

#[test]
fn unpinning_a_model_ends_its_conflict_and_keeps_all_else() {
    let (mut pins, wrapped) = (product_pins(), json!({"properties": {"data": product()}}));
    assert_eq!(pins.unpin("Product"), ["Product"]);
    let pins = reread(&pins.to_yaml().unwrap()).unwrap();
    let now = recorded(&merchant(products(wrapped.clone(), wrapped), &pins).unwrap());
    let update = &now["operations"]["PATCH /v1/stores/{s}/products/{p}"];
    assert_eq!(
        (&update["name"], &update["body"]),
        (&json!("update_product"), &json!("ProductUpdate"))
    );
    assert!(now["models"][update["answer"].as_str().unwrap()]["fields"]["data"].is_string());
}

#[test]
fn unpinning_takes_along_what_cannot_stand_alone() {
    assert_eq!(released_pins().unpin("Customer"), ["Customer", "NewOrder", "OrderLine"]);
    assert_eq!(
        released_pins().unpin("POST /v1/store/orders/{x}/pay"),
        ["orders.pay", "PayOrder", "Payment"]
    );

    let mut pins =
        released_pins().extended_to(&changed("$/Payment", union(), &released_pins()).unwrap());
    assert_eq!(pins.unpin("orders.pay"), ["orders.pay", "Payment"]);
    assert_eq!(changed("$/Payment", union(), &pins).unwrap().operations.len(), 2);
}

#[test]
fn unpin_changes_no_file_if_a_name_is_unknown() {
    let (folder, mut files) = (TempDir::new().unwrap(), files_with_specs("", ""));
    files.retain(|path, _| path.starts_with("openapi"));
    mirror(folder.path(), &files, false).unwrap();
    let copy = Project { root: folder.path().into() };
    assert_fails_with(unpin(&copy, None, &["Product".into(), "Nothing".into()]), &["\"Nothing\""]);
    assert_eq!(read_files(folder.path()).unwrap(), files);
    unpin(&copy, None, &["Product".into()]).unwrap();
    assert!(
        fs::read_to_string(folder.path().join("openapi/merchant.pins.yaml"))
            .unwrap()
            .contains("answer: _")
    );
}

#[test]
fn what_a_released_method_cannot_send_or_read_is_offered_by_a_new_one() {
    let json_body = json!({"content": {"application/json": {"schema": product()}}});
    let test = |operation: Value, pins: &Pins| {
        changed("/paths/~1test", json!({"post": operation}), pins).unwrap()
    };
    let pins = released_pins().extended_to(&test(json!({}), &released_pins()));
    for richer in [json!({"requestBody": json_body}), json!({"responses": {"200": json_body}})] {
        assert_eq!(
            recorded(&test(richer, &pins))["operations"]["POST /test"]["replaces"]["name"],
            "test.post"
        );
    }
}

#[test]
fn a_scheme_that_cannot_be_sent_is_a_warning() {
    for (name, cause) in [("basic", "cannot send"), ("nowhere", "not declared")] {
        let mut document = products(product(), product());
        document["security"] = json!([{name: []}]);
        document["components"] =
            json!({"securitySchemes": {"basic": {"type": "http", "scheme": "basic"}}});
        assert!(merchant(document, &product_pins()).unwrap().warnings[0].text.contains(cause));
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
        assert!(merchant(document, &Pins::default()).unwrap().warnings[0].text.contains(cause));
    }
}
