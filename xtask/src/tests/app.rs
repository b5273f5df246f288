//! An app's `build.rs` and what it generates, with Cargo and the compiler.

use std::path::Path;

use super::*;
use crate::generate::constructs;
use crate::project::mirror;
use crate::try_spec::app::manifest;

/// It has the stock `orders`, with only a method that the stock one lacks.
const SPEC: &str = "openapi: 3.1.0
paths:
  /v1/store/orders/{id}: {get: {operationId: getOrder, tags: [Orders]}}
";
const GENERATE: &str = r#"shopeazy_codegen::storefront("api.yaml").pins("pins.yaml").generate()"#;
const PROGRAM: &str = r#"
mod storefront { include!(concat!(env!("OUT_DIR"), "/storefront.rs")); }

pub fn calls(stock: storefront_client::Client, input: &storefront_client::models::NewOrder) {
    let orders = storefront::Client::from(stock).orders();
    let _ = (orders.get("order_1"), orders.create(input));
}
"#;

/// `build` is the body of its build script's `main`.
fn write_app(name: &str, edition: &str, build: &str, program: &str) -> PathBuf {
    let (project, folder) = (project(), project().scratch(name));
    let files = [
        ("Cargo.toml", manifest(&project, name, edition)),
        ("Cargo.lock", fs::read_to_string(project.root.join("Cargo.lock")).unwrap()),
        ("build.rs", format!("fn main() -> Result<(), shopeazy_codegen::Error> {{ {build} }}")),
        ("src/lib.rs", program.to_owned()),
        ("api.yaml", SPEC.to_owned()),
        ("pins.yaml", "{}".to_owned()),
    ];
    mirror(&folder, &files.map(|(path, text)| (path.into(), text)).into(), false).unwrap();
    folder
}

#[track_caller]
fn assert_build(app: &Path, succeeds: bool, says: &str) {
    let output = project().scratch_cargo(app, "build").output().unwrap();
    let printed = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() == succeeds && printed.contains(says), "{printed}");
}

#[test]
#[ignore = "builds a scratch app"]
fn cargo_follows_the_spec_and_the_pins_and_shows_what_is_wrong() {
    let app = write_app("follows", "2024", GENERATE, PROGRAM);
    let change = |file: &str, text: &str| fs::write(app.join(file), text).unwrap();
    assert_build(&app, true, "Finished");

    // A line break in a warning would start another instruction to Cargo.
    change("api.yaml", &format!("{SPEC}\"a\\ncargo::error=b\": 1"));
    assert_build(&app, true, "api.yaml: #/a cargo::error=b: OpenAPI has no such keyword");
    change("pins.yaml", "operations: {GET /gone: {}}");
    assert_build(&app, false, "Error: cannot generate from api.yaml: it conflicts with its pins");

    let other_version = format!(
        r#"{GENERATE}?;
        let file = format!("{{}}/storefront.rs", std::env::var("OUT_DIR").unwrap());
        let code = std::fs::read_to_string(&file).unwrap().replace("{}", "0.0.1");
        std::fs::write(file, code).unwrap();
        Ok(())"#,
        env!("CARGO_PKG_VERSION")
    );
    write_app("follows", "2024", &other_version, PROGRAM);
    assert_build(&app, false, "shopeazy-codegen is at version 0.0.1, and storefront-client is not");
}

#[test]
#[ignore = "builds a scratch app"]
fn every_construct_compiles_unused_in_a_nested_module_of_edition_2021() {
    let (mut build, mut modules) = (String::new(), String::new());
    for (folder, side, spec) in constructs(&project()) {
        let (name, side) = (folder.file_name().unwrap().display(), side.name());
        build +=
            &format!("shopeazy_codegen::{side}({spec:?}).file_name(\"{name}.rs\").generate()?;\n");
        modules +=
            &format!("mod {name} {{ include!(concat!(env!(\"OUT_DIR\"), \"/{name}.rs\")); }}\n");
    }
    let program =
        format!("#![warn(unreachable_pub, unused_qualifications)]\nmod outer {{\n{modules}}}");
    assert_build(
        &write_app("constructs-2021", "2021", &format!("{build}Ok(())"), &program),
        true,
        "Finished",
    );
}
