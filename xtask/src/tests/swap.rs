//! The day the official files arrive: the released names stay, and take the official types.

use super::*;
use crate::generate::{generate, pin};
use crate::project::{mirror, output};
use crate::try_spec::app::manifest;

#[test]
#[ignore = "builds a scratch app"]
fn the_released_names_survive_other_specs() {
    let project = project();
    let (copy, app) = (Project { root: project.scratch("swap") }, project.scratch("swap-app"));
    let files = read_files(&project.root).unwrap();
    let manifest = manifest(&copy, "swapped", "2024");
    let app_files = [
        ("Cargo.toml", &*manifest),
        ("Cargo.lock", &files[&PathBuf::from("Cargo.lock")]),
        ("src/main.rs", include_str!("swap/program.rs")),
    ];
    mirror(&app, &app_files.map(|(path, text)| (path.into(), text.into())).into(), false).unwrap();

    let files =
        files_with_specs(include_str!("swap/storefront.yaml"), include_str!("swap/merchant.yaml"));
    mirror(&copy.root, &files, false).unwrap();
    generate(&copy, false).unwrap();
    assert_eq!(output(&mut project.scratch_cargo(&app, "run --quiet")).unwrap(), "3 writes\n");

    let code = || {
        ["storefront", "merchant"]
            .map(|api| read_files(&copy.root.join(format!("{api}-client"))).unwrap())
    };
    let unpinned = code();
    pin(&copy).unwrap();
    assert_eq!(code(), unpinned);
}
