//! What pins absorb, and what they refuse.

use serde_json::{Value, json};

use super::*;
use crate::generate::constructs;
use crate::generator::emit::emit;
use crate::generator::load;

const CREATE: &str = "/paths/~1v1~1store~1orders/post";
const PAY: &str = "/paths/~1v1~1store~1orders~1{id}~1pay/post";

pub fn released_pins() -> Pins {
    Pins::read(&first_release("storefront.pins.yaml")).unwrap()
}

pub fn reread(yaml: &str) -> Result<Pins> {
    Pins::read(&temporary_file("pins.yaml", yaml).1)
}

/// The storefront spec with a value set at `place`, or removed if it is `null`.
pub fn changed(place: &str, value: Value, pins: &Pins) -> Result<Api> {
    let mut document = load::read(&first_release("storefront.yaml")).unwrap();
    let place = place.replace("$/", "/components/schemas/");
    let change = json!([{"op": if value.is_null() { "remove" } else { "add" }, "path": place, "value": value}]);
    json_patch::patch(&mut document, &serde_json::from_value::<json_patch::Patch>(change).unwrap())
        .unwrap();
    api_of("a.json", document.to_string(), Side::Storefront, pins)
}

pub fn recorded(api: &Api) -> Value {
    serde_json::to_value(Pins::default().extended_to(api)).unwrap()
}

#[test]
fn pinning_what_is_generated_changes_no_code() {
    for (_, side, spec) in constructs(&project()) {
        let describe = |pins: &Pins| describe(&spec, side, pins).unwrap().api;
        let free = describe(&Pins::default());
        let pins = reread(&Pins::default().extended_to(&free).to_yaml().unwrap()).unwrap();
        assert_eq!(emit(&describe(&pins)).unwrap(), emit(&free).unwrap(), "{}", spec.display());
    }
}

#[test]
fn a_change_that_can_be_absorbed_leaves_the_release_as_it_is() {
    let object =
        |required: Value| json!({"required": required, "properties": {"name": {"type": "string"}}});
    let changes = [
        ("$/OrderLine/properties/quantity".into(), json!({"type": "number"})),
        ("$/OrderLine/properties/itemId".into(), json!({"type": ["string", "integer", "null"]})),
        ("$/Order/properties/id".into(), json!({"enum": ["a", "b"]})),
        ("$/Customer/required".into(), json!([])),
        ("$/Customer".into(), json!({"oneOf": [{"type": "null"}, object(json!(["name"]))]})),
        ("$/Payment".into(), json!({"additionalProperties": true})),
        (format!("{PAY}/requestBody"), json!(null)),
        (format!("{PAY}/responses/2XX/content"), json!(null)),
        (format!("{CREATE}/parameters"), json!([])),
    ];
    let released = serde_json::to_value(released_pins()).unwrap();
    for (place, value) in changes {
        let now = recorded(&changed(&place, value, &released_pins()).unwrap());
        assert_eq!(now["operations"], released["operations"], "{place}");
        for (name, pin) in released["models"].as_object().unwrap() {
            assert_eq!(now["models"][name]["fields"], pin["fields"], "{place}");
        }
    }
}

#[test]
fn a_change_that_cannot_be_absorbed_is_named() {
    let changes = [
        (PAY.into(), json!(null), &["POST /v1/store/orders/{id}/pay", "no such operation"][..]),
        (
            "$/Order/properties/id".into(),
            json!({"type": "integer"}),
            &["Order.id", "String", "i64"],
        ),
        (
            "$/Order/properties/id".into(),
            json!({"type": ["string", "null"]}),
            &["Order.id", "Option<String>"],
        ),
        ("$/Order/required".into(), json!(["id"]), &["Order.access_token", "may now lack it"]),
        (
            "$/Order".into(),
            json!({"properties": {"data": {}}}),
            &["no field \"id\"", "no field \"accessToken\""],
        ),
        (
            "$/Customer/properties".into(),
            json!({"fullName": {}}),
            &["Customer.name", "#/components/schemas/Customer"],
        ),
        (
            "$/NewOrder/properties/lines".into(),
            json!({"type": "string"}),
            &["NewOrder.lines", "Vec<OrderLine>"],
        ),
        (format!("{CREATE}/responses/2XX/content"), json!(null), &["answer", "no body"]),
        (format!("{CREATE}/responses/2XX/content"), json!({"text/csv": {}}), &["JSON no longer"]),
    ];
    for (place, value, parts) in changes {
        assert_fails_with(changed(&place, value, &released_pins()), parts);
    }
}

#[test]
fn an_optional_field_that_is_gone_stops_a_request_and_warns_of_an_answer() {
    let gone = |model: &str| {
        let added = changed(&format!("$/{model}/properties"), json!({"tip": {}}), &released_pins());
        changed("/x-same", json!(1), &released_pins().extended_to(&added.unwrap()))
    };
    assert_fails_with(gone("PayOrder"), &["PayOrder.tip", "no field"]);
    assert!(gone("Payment").unwrap().warnings[0].place.starts_with("Payment.tip"));
}

#[test]
fn a_write_may_gain_its_key_and_may_not_lose_it() {
    let sign_up = |parameters: Value, pins: &Pins| {
        changed("/paths/~1test", json!({"post": {"parameters": parameters}}), pins)
    };
    let key = json!([{"name": "Idempotency-Key", "in": "header"}]);
    let unkeyed = released_pins().extended_to(&sign_up(json!([]), &released_pins()).unwrap());
    let keyed = sign_up(key, &unkeyed).unwrap();
    assert_eq!(
        recorded(&keyed)["operations"]["POST /test"],
        json!({"name": "test.post", "keyed": true})
    );
    assert_fails_with(
        sign_up(json!([]), &unkeyed.extended_to(&keyed)),
        &["POST /test", "released with a key"],
    );
}

#[test]
fn a_released_enum_or_union_gains_cases_and_loses_none() {
    let tender = |tags: [&str; 2]| {
        let case = |tag| json!({"required": ["by"], "properties": {"by": {"const": tag}, "bank": {"enum": tags}}});
        json!({ "oneOf": tags.map(case) })
    };
    let with = |tags, pins: &Pins| {
        changed("$/PayOrder/properties", json!({"tender": tender(tags)}), pins).unwrap()
    };
    let pins = released_pins().extended_to(&with(["cash", "card"], &released_pins()));
    let models = &recorded(&with(["eft", "card"], &pins))["models"];

    let names = |map: &Value| map.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    assert_eq!(names(&models["PayOrderTender"]["cases"]), ["Cash", "Card", "Eft"]);
    assert_eq!(names(&models["PayOrderTenderBank"]["values"]), ["cash", "card", "eft"]);
}

#[test]
fn a_fix_settles_a_conflict_and_is_kept() {
    let fix = "fixes: [{op: add, path: /components/schemas/Order/required/-, value: accessToken, why: Documented.}]";
    let pins = reread(&released_pins().to_yaml().unwrap().replace("fixes: []", fix)).unwrap();
    let api = changed("$/Order/required", json!(["id"]), &pins).unwrap();
    assert!(pins.extended_to(&api).to_yaml().unwrap().contains("why: Documented."));
    assert_fails_with(
        changed("$/Order/required", json!(null), &pins),
        &["fix 1", "does not apply"],
    );
}

#[test]
fn a_damaged_pin_file_is_named() {
    let damage = [
        ("name: orders.pay", "nmae: orders.pay", "nmae"),
        ("name: orders.pay", "name: orders.pay(){}", "not a Rust identifier"),
        ("required Secret", "required Missing", "not pinned"),
        ("required Secret", "Secret", "in the pin of Order"),
        ("    - accessToken\n", "", "no value"),
    ];
    for (right, wrong, cause) in damage {
        let pins = reread(&released_pins().to_yaml().unwrap().replace(right, wrong));
        assert_fails_with(pins.and_then(|pins| changed("/x-same", json!(1), &pins)), &[cause]);
    }
}
