//! What `try-spec` tells a maintainer, and paging that a pin states.

use shopeazy_codegen::generator::model::Purpose;
use shopeazy_codegen::generator::{examine, interpret};

use super::pins::reread;
use super::*;
use crate::try_spec::report::report;

const SPEC: &str = r##"
openapi: 3.0.3
paths:
  /a:
    get:
      operationId: list
      parameters:
        - { name: from, in: query, schema: { type: string, maxLength: 9 } }
        - { name: limit, in: query, schema: { type: integer } }
      responses:
        "200":
          headers: { X-Left: { schema: { type: integer } } }
          content:
            text/csv: { schema: { type: string } }
            application/json:
              schema:
                properties:
                  then: { type: string, not: { const: "" } }
                  rows:
                    items:
                      oneOf: [type: string, type: integer, nullable: true]
components:
  parameters: { Spare: { name: spare, in: query } }
"##;

fn report_with(pins: &Pins) -> String {
    let generated =
        examine(Purpose::Code, &temporary_file("a.yaml", SPEC).1, Side::Merchant, pins).unwrap();
    let trial = interpret(&generated.document, Side::Merchant, pins, Purpose::Trial).unwrap();
    report(&generated.api, 1, &trial.unused)
}

fn with_paging(paging: &str) -> String {
    let pin = format!("operations: {{GET /a: {{name: rows, paging: {paging}}}}}");
    report_with(&reread(&pin).unwrap())
}

#[track_caller]
fn assert_says(report: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(report.contains(part), "no {part:?} in\n{report}"));
}

#[test]
fn it_has_the_names_the_lists_and_what_was_not_used() {
    assert_says(
        &report_with(&Pins::default()),
        &[
            "GET /a -> list\n",
            "ListResponse (struct",
            "do not page: 1\n  GET /a\n",
            "Not used: 5 kinds",
            "/200/headers\n",
            "/content/text~1csv\n",
            "/then/not\n",
            "#/components",
            "maxLength: 1, left to the server",
        ],
    );
}

#[test]
fn a_pin_states_paging_and_is_checked() {
    let paging = "{ by: cursor, items: /rows, parameter: from, next: /then }";
    // Also zod's spelling of a union that may be null.
    let listed = format!("GET /a: Option<TextOrInteger>, {paging}");
    assert_says(&with_paging(paging), &[&listed, "GET /a -> rows"]);
    assert_says(
        &with_paging("{ by: none }"),
        &["Lists that page: 0", "Conflicts with the pins: 0"],
    );
    for (right, wrong, cause) in [
        ("/rows", "/then", "no array"),
        ("/then", "/next", "nothing at \"/next\""),
        ("from", "to", "no query parameter"),
    ] {
        assert_says(
            &with_paging(&paging.replace(right, wrong)),
            &["Conflicts with the pins: 1", cause],
        );
    }
}

#[test]
fn a_search_with_its_cursor_in_the_body_is_reported() {
    let post = |field| {
        format!(
            "{{post: {{requestBody: {{content: {{application/json: {{schema: {{properties: {{{field}: {{}}}}}}}}}}}}}}}}"
        )
    };
    let spec =
        format!("openapi: 3.1.0\npaths: {{/search: {}, /note: {}}}", post("cursor"), post("text"));
    let api = api_of("a.yaml", spec, Side::Merchant, &Pins::default()).unwrap();
    assert_says(&report(&api, 2, &[]), &["do not page: 1\n  POST /search\n"]);
}
