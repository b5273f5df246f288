//! `try-spec`, compiler and all.

use super::*;
use crate::try_spec::run;

fn try_example(name: &str, schema: &str, example: &str) -> Result<()> {
    let spec =
        format!("openapi: 3.0.3\ncomponents: {{schemas: {{A: {{{schema}, example: {example}}}}}}}");
    run(&project(), Side::Merchant, &temporary_file(name, spec).1, None)
}

#[test]
fn an_example_that_contradicts_its_schema_does_not_fail_the_run() {
    try_example("contradiction.yaml", "properties: {n: {type: integer}}", "{n: text}").unwrap();
}

#[test]
fn a_valid_example_that_loses_data_does() {
    let result =
        try_example("loss.yaml", "properties: {n: {type: number}}", "{n: 9007199254740993}");
    assert_fails_with(result, &["loses data"]);
}
