//! The manual's pages are also rustdoc, where a relative link leads nowhere.

use std::fs;
use std::path::Path;

#[test]
fn every_link_in_the_manual_works_in_rustdoc() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("manual");
    let links = fs::read_to_string(folder.join("links.md")).unwrap();
    for file in fs::read_dir(folder.join("generated")).unwrap().map(|entry| entry.unwrap().path()) {
        for line in fs::read_to_string(&file).unwrap().lines() {
            let is_absolute = |target: &str| target.starts_with("https://");
            assert!(line.split("](").skip(1).all(is_absolute), "{file:?} needs a label: {line}");
            if let Some((label, _)) = line.split_once("]: ").filter(|_| line.starts_with('[')) {
                assert!(links.contains(&format!("{label}]: crate::")), "links.md lacks {line}");
            }
        }
    }
}
