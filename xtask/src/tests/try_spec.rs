//! How `try-spec` judges an example.

use shopeazy_codegen::generator::examine;
use shopeazy_codegen::generator::model::Purpose;

use super::*;
use crate::try_spec::run;
use crate::try_spec::validity::contradictions;

#[test]
fn an_example_that_fits_only_another_case_than_its_tag_names_is_a_contradiction() {
    let spec = r##"
openapi: 3.1.0
components:
  schemas:
    Tender:
      oneOf: [$ref: "#/components/schemas/Card", $ref: "#/components/schemas/Cash"]
      discriminator: { propertyName: kind, mapping: { credit: Card } }
      examples: [{ kind: credit, cents: 1 }, { kind: Cash, last4: "1" }, { kind: Cash, cents: 1 }]
    Card: { required: [last4], properties: { last4: { type: string } } }
    Cash: { required: [cents], properties: { cents: { type: integer } } }
"##;
    let (_folder, spec) = temporary_file("a.yaml", spec);
    let trial = examine(Purpose::Trial, &spec, Side::Merchant, &Pins::default()).unwrap();
    let verdicts = contradictions(&trial.document, &trial.api.examples).unwrap();
    assert_eq!(Vec::from_iter(verdicts.iter().map(Option::is_some)), [true, true, false]);
}

#[test]
#[ignore = "builds a scratch app"]
fn only_a_valid_example_that_loses_data_fails_the_run() {
    let try_example = |ty: &str, example: &str| {
        let schema = format!("{{properties: {{n: {{type: {ty}}}}}, example: {{n: {example}}}}}");
        let spec = format!("openapi: 3.0.3\ncomponents: {{schemas: {{A: {schema}}}}}");
        run(&project(), Side::Merchant, &temporary_file("example.yaml", spec).1, None, false)
    };
    try_example("integer", "text").unwrap();
    assert_fails_with(try_example("number", "9007199254740993"), &["loses data"]);
}
