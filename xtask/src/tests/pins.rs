//! What pins keep, and what they refuse.

use serde_json::{Value, json};
use shopeazy_codegen::generator::emit::emit;
use shopeazy_codegen::generator::load;
use shopeazy_codegen::generator::model::{Model, Presence, Type};

use super::*;
use crate::generate::constructs;

const PAY: &str = "/paths/~1v1~1store~1orders~1{id}~1pay/post";

fn released_pins() -> Pins {
    Pins::read(&first_release("storefront.pins.yaml")).unwrap()
}

pub fn reread(yaml: &str) -> Result<Pins> {
    Pins::read(&temporary_file("pins.yaml", yaml).1)
}

/// The storefront spec with a value set at `place`, or removed if it is `null`.
fn changed(place: &str, value: Value, pins: &Pins) -> Result<Api> {
    let mut document = load::read(&first_release("storefront.yaml")).unwrap();
    let place = place.replace("$/", "/components/schemas/");
    let change = json!([{"op": if value.is_null() { "remove" } else { "add" }, "path": place, "value": value}]);
    json_patch::patch(&mut document, &serde_json::from_value::<json_patch::Patch>(change).unwrap())
        .unwrap();
    api_of("a.json", document.to_string(), Side::Storefront, pins)
}

fn recorded(api: &Api) -> Value {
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

fn model<'a>(api: &'a Api, name: &str) -> Option<&'a Model> {
    api.emitted.iter().map(|(id, _)| &api.models[*id]).find(|model| model.name.text == name)
}

#[test]
fn a_name_stays_with_its_position_and_takes_the_documents_type() {
    let buyer = json!({"required": ["phone"], "properties": {"phone": {"type": "integer"}}});
    let api = changed("$/NewOrder/properties/customer", buyer, &released_pins()).unwrap();
    let [phone] = model(&api, "Customer").unwrap().fields() else { panic!("one field") };
    assert_eq!(
        (&*phone.json, &phone.ty, phone.presence),
        ("phone", &Type::Integer, Presence::Required)
    );
    assert!(api.warnings.is_empty());
}

#[test]
fn a_name_with_no_model_of_its_own_left_is_a_warning() {
    let shared = json!({"$ref": "#/components/schemas/Order"});
    for schema in [json!({"type": "string"}), shared] {
        let place = format!("{PAY}/responses/2XX/content/application~1json/schema");
        let api = changed(&place, schema, &released_pins()).unwrap();
        assert_eq!(Vec::from_iter(api.warnings.iter().map(|it| &it.place)), ["Payment"]);
        assert!(model(&api, "Order").is_some());
    }
}

#[test]
fn a_name_that_a_misspelt_ref_takes_away_stops_generation() {
    let misspelt = || reference("Misspelt");
    for (place, name) in [
        ("$/NewOrder/properties/customer".to_owned(), "Customer"),
        (format!("{PAY}/requestBody"), "PayOrder"),
        (format!("{PAY}/responses/2XX/content/application~1json/schema"), "Payment"),
    ] {
        let result = changed(&place, misspelt(), &released_pins());
        assert_fails_with(result, &[&format!("{name}: this name is gone"), "Misspelt"]);
    }
    changed("$/NewOrder/properties/gift", misspelt(), &released_pins()).unwrap();
}

#[test]
fn an_operation_that_is_gone_stops_generation() {
    assert_fails_with(
        changed(PAY, json!(null), &released_pins()),
        &["POST /v1/store/orders/{id}/pay", "no such operation"],
    );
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
fn a_fix_is_applied_and_kept() {
    let fix = "fixes: [{op: add, path: /components/schemas/Order/required/-, value: accessToken, why: Documented.}]";
    let pins = reread(&released_pins().to_yaml().unwrap().replace("fixes: []", fix)).unwrap();
    let api = changed("$/Order/required", json!(["id"]), &pins).unwrap();
    assert_eq!(model(&api, "Order").unwrap().fields()[1].presence, Presence::Required);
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
        ("  Payment:", "  Pay ment:", "not a Rust identifier"),
        ("field: NewOrder.lines", "inside: NewOrder", "inside"),
    ];
    for (right, wrong, cause) in damage {
        let pins = reread(&released_pins().to_yaml().unwrap().replace(right, wrong));
        assert_fails_with(pins.and_then(|pins| changed("/x-same", json!(1), &pins)), &[cause]);
    }
}
