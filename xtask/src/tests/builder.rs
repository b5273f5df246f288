//! What an app's `build.rs` can ask for, without the compiler. `app.rs` has that.

use shopeazy_codegen::Builder;

use super::*;

const SPEC: &str = r##"
openapi: 3.1.0
paths:
  /teas:
    get:
      operationId: list
      tags: [Teas]
      responses: { "200": { content: { application/json: { schema: { $ref: "#/components/schemas/item" } } } } }
  /pots:
    get:
      operationId: List
      tags: [Pots, Kitchen]
      responses:
        "200": { content: { application/json: { schema: { $ref: "#/components/schemas/Item" } } } }
        "404": { content: { application/json: { schema: { $ref: "#/components/schemas/Problem" } } } }
components:
  schemas:
    item: { properties: { leaf: { type: string } } }
    Item: { properties: { lid: { $ref: "#/components/schemas/Lid" } } }
    Lid: { properties: { size: { type: integer } } }
    Problem: { properties: { why: { type: string } } }
"##;

/// The names of the structs, and of the client's methods that make a call.
fn names(set_up: impl FnOnce(Builder) -> Builder) -> Result<String> {
    let (_folder, spec) = temporary_file("api.yaml", SPEC);
    let (code, _) = set_up(shopeazy_codegen::merchant(spec)).__code()?;
    let declared = code.lines().filter_map(|line| match line.contains("sdk::Call") {
        true => line.trim().strip_prefix("pub fn "),
        false => line.strip_prefix("pub struct "),
    });
    Ok(Vec::from_iter(declared.filter_map(|rest| rest.split([' ', '(']).next())).join(" "))
}

#[test]
fn only_keeps_the_models_that_are_needed_and_changes_no_name() {
    let all = "Client ItemResponse Item Lid Problem list pots_list";
    assert_eq!(names(|all| all).unwrap(), all);
    assert_eq!(names(|it| it.only(["list"])).unwrap(), "Client ItemResponse list");
    assert_eq!(names(|it| it.only(["Kitchen"])).unwrap(), "Client Item Lid Problem pots_list");
    assert_eq!(names(|it| it.only(["Teas"]).only(["List"])).unwrap(), all);
}

#[test]
fn an_entry_of_only_that_matches_nothing_is_an_error() {
    assert_fails_with(
        names(|it| it.only(["list", "pots"])),
        &["api.yaml", "\"pots\"", "\"Pots\"?"],
    );
    assert_fails_with(names(|it| it.only(["Cups"])), &[r#"["Teas", "Pots", "Kitchen"]"#]);
    assert_fails_with(names(|it| it.only([""; 0])), &["names no operation"]);
}

#[test]
fn a_pin_file_needs_only_what_it_changes() {
    let pins = "operations: {GET /teas: {paging: {by: none}}, GET /pots: {name: pots}}\n\
                models: {Tea: {schema: '#/components/schemas/item'}}";
    let (_folder, pins) = temporary_file("pins.yaml", pins);
    assert_eq!(names(|it| it.pins(&pins)).unwrap(), "Client Tea Item Lid Problem list pots");
    assert_fails_with(
        names(|it| it.pins("nowhere.yaml")),
        &["cannot read the pins in nowhere.yaml"],
    );
}

#[test]
fn an_error_reads_well_when_main_returns_it() {
    let (_folder, spec) = temporary_file("api.yaml", "openapi: 3.1.0\npaths: {/a: {GET: {}}}");
    let error = shopeazy_codegen::storefront(&spec).generate().unwrap_err();
    let cause = "#/paths/~1a/GET: a method must be written in lower case";
    assert_eq!(format!("{error:?}"), format!("cannot generate from {}: {cause}", spec.display()));

    let (_folder, spec) = temporary_file("api.yaml", SPEC);
    let outside = shopeazy_codegen::merchant(spec).file_name("../api.rs").generate();
    assert!(outside.unwrap_err().to_string().contains("no folder"));
}
