//! `try-spec`: what the generator makes of a document, before anyone commits to it.

pub mod app;
mod calls;
pub mod report;
pub mod validity;

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;
use shopeazy_codegen::generator::emit::emit;
use shopeazy_codegen::generator::model::{Note, Purpose, Side};
use shopeazy_codegen::generator::normalise::{Link, METHODS, Node};
use shopeazy_codegen::generator::pins::Pins;
use shopeazy_codegen::generator::{Generated, examine, interpret};

use self::app::App;
use self::report::list;
use crate::project::Project;

pub fn run(
    project: &Project,
    side: Side,
    file: &Path,
    pins: Option<&Path>,
    makes_calls: bool,
) -> Result<()> {
    let pins = pins.map(Pins::read).transpose()?.unwrap_or_default();
    let Generated { document, api: released } = examine(Purpose::Code, file, side, &pins)?;
    // The same code with all of it pinned, and with a type for each example besides.
    let pinned = if released.conflicts.is_empty() { pins.extended_to(&released) } else { pins };
    let api = interpret(&document, side, &pinned, Purpose::Trial)?;
    let declared = count_operations(&document);
    print!("{}", report::report(&released, declared, &api.unused));
    ensure!(
        released.conflicts.is_empty(),
        "it conflicts with what is released: see docs/internals/official-spec.md"
    );
    let is_stable = emit(&interpret(&document, side, &pinned, Purpose::Code)?)? == emit(&released)?;
    ensure!(
        is_stable,
        "pinning would change the generated code, which is a fault of the generator"
    );

    let name = file.file_stem().unwrap_or_default().to_string_lossy();
    let package = project.scratch(&format!("try-spec/{name}"));
    let app = App { spec: file, pins: &pinned, api: &api, makes_calls };
    let (results, failed_calls) = app.run(project, &package)?;
    println!("Compiled without warnings: {}", package.display());

    let (mut contradictions, mut failures) = (Vec::new(), Vec::new());
    let verdicts = validity::contradictions(&document, &api.examples)?;
    for ((example, result), contradiction) in api.examples.iter().zip(results).zip(verdicts) {
        let failure = result.map_or_else(Some, |again| difference(&example.value, &again, ""));
        match (contradiction, failure) {
            (Some(why), _) => contradictions.push(Note::new(&example.place, why)),
            (None, Some(why)) => failures.push(Note::new(&example.place, why)),
            (None, None) => {}
        }
    }
    let valid = api.examples.len() - contradictions.len();
    print!("{}", list("Examples that contradict their own schema", "", &contradictions));
    println!("Valid examples that round-trip: {} of {valid}", valid - failures.len());
    print!("{}", list("Valid examples that fail or lose data", "", &failures));
    if makes_calls {
        let lists = calls::callable(&api).filter(|it| it.listed.is_some()).count();
        println!("Called at the fake: {} operations, {lists} lists", calls::callable(&api).count());
        let notes = failed_calls.iter().map(|(route, why)| Note::new(route, why));
        print!("{}", list("Calls that failed", "", notes));
    }
    ensure!(failed_calls.is_empty(), "a call of the fake failed");
    ensure!(api.operations.len() == declared, "an operation was skipped");
    ensure!(failures.is_empty(), "a valid example fails or loses data");
    Ok(())
}

/// Counted apart from the generator, as a check on it.
fn count_operations(document: &Value) -> usize {
    let items = Node::root(document).entries_of("paths").into_iter();
    let count = |item: Node<'_>| match item.follow() {
        Ok(Link::To(item)) => METHODS.iter().filter(|method| item.has(method)).count(),
        _ => 0,
    };
    items.filter(|(path, _)| !path.starts_with("x-")).map(|(_, item)| count(item)).sum()
}

/// The first thing in `before` that `after` lacks or changes. `10` equals `10.0`.
fn difference(before: &Value, after: &Value, place: &str) -> Option<String> {
    match (before, after) {
        (Value::Object(before), Value::Object(after)) => before.iter().find_map(|(name, value)| {
            let place = format!("{place}/{name}");
            after
                .get(name)
                .map_or(Some(format!("{place} is lost")), |again| difference(value, again, &place))
        }),
        (Value::Array(before), Value::Array(after)) if before.len() == after.len() => {
            let mut pairs = before.iter().zip(after).enumerate();
            pairs.find_map(|(index, (item, again))| {
                difference(item, again, &format!("{place}/{index}"))
            })
        }
        (Value::Number(whole), Value::Number(float))
            if whole.as_i128().is_some() && float.is_f64() =>
        {
            let is_same = whole.as_i128() == float.as_f64().map(|float| float as i128);
            (!is_same).then(|| format!("{place} changes from {before} to {after}"))
        }
        _ => (before != after).then(|| format!("{place} changes from {before} to {after}")),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::difference;

    #[test]
    fn a_lost_field_or_a_rounded_number_is_a_difference() {
        let differs = |before, after| difference(&before, &after, "");
        assert_eq!(differs(json!({"a": [10]}), json!({"a": [10.0]})), None);
        assert_eq!(
            differs(json!({"a": [{"b": null}]}), json!({"a": [{}]})).unwrap(),
            "/a/0/b is lost"
        );
        assert!(
            differs(json!(9_007_199_254_740_993_u64), json!(9_007_199_254_740_992.0)).is_some()
        );
    }
}
