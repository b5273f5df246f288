//! The day the official files arrive: a program written for today's release must not notice.

use serde_json::json;

use super::*;
use crate::generate::{generate, pin};
use crate::project::{mirror, output};

const MANIFEST: &str = r#"[package]
name = "swapped"
edition = "2024"

[workspace]

[dependencies]
merchant-client = { path = "../swap/merchant-client", default-features = false }
storefront-client = { path = "../swap/storefront-client", default-features = false }
shopeazy-fake = { path = "../swap/tests/shopeazy-fake" }
serde_json = "1"
tokio = { version = "1", features = ["macros", "rt"] }

[lints.rust]
warnings = { level = "deny", priority = -1 }
deprecated = "allow"

[profile.dev]
debug = false
"#;

#[test]
fn a_released_program_survives_other_specs() {
    let project = project();
    let (copy, app) = (Project { root: project.scratch("swap") }, project.scratch("swap-app"));
    let files = read_files(&project.root).unwrap();
    let app_files = [
        ("Cargo.toml", MANIFEST),
        ("Cargo.lock", &files[&PathBuf::from("Cargo.lock")]),
        ("src/bin/released.rs", include_str!("swap/released.rs")),
        ("src/bin/later.rs", include_str!("swap/later.rs")),
    ];
    mirror(&app, &app_files.map(|(path, text)| (path.into(), text.into())).into(), false).unwrap();
    let run = |name| {
        output(&mut project.scratch_cargo(&app, &format!("run --quiet --bin {name}"))).unwrap()
    };

    mirror(&copy.root, &files, false).unwrap();
    let before = run("released");
    assert!(before.contains(&json!({"title": "Rooibos tea"}).to_string()), "{before}");

    let files =
        files_with_specs(include_str!("swap/storefront.yaml"), include_str!("swap/merchant.yaml"));
    mirror(&copy.root, &files, false).unwrap();
    generate(&copy, false).unwrap();
    assert_eq!(run("released"), before);
    assert_eq!(run("later"), "5 writes\n");

    let code = || {
        ["storefront", "merchant"]
            .map(|api| read_files(&copy.root.join(format!("{api}-client"))).unwrap())
    };
    let unpinned = code();
    pin(&copy).unwrap();
    assert_eq!(code(), unpinned);
    assert_eq!(run("released"), before);
}
