//! The core's modules form the layers that `lib.rs` lists, and only the transport names reqwest.

use std::fs;
use std::path::Path;

use walkdir::WalkDir;

#[test]
fn a_module_imports_only_from_the_layers_above_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let lib = fs::read_to_string(source.join("lib.rs")).unwrap();
    let layer_of = |module: &str| {
        let declaration = format!("mod {module};");
        lib.split("\n\n").position(|paragraph| paragraph.lines().any(|line| line == declaration))
    };
    let mut imports = 0;
    for file in WalkDir::new(&source).into_iter().map(|entry| entry.unwrap().into_path()) {
        let top = file.strip_prefix(&source).unwrap().iter().next().unwrap_or_default();
        let module = top.to_str().unwrap().trim_end_matches(".rs");
        let Some(layer) = layer_of(module).filter(|_| file.is_file()) else { continue };
        let text = fs::read_to_string(&file).unwrap();
        // Doc links may point anywhere, and `$crate` is expanded in other crates.
        for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
            assert!(module == "transport" || !line.contains("reqwest"), "{file:?}: {line}");
            for path in line.replace("$crate::", "").split("crate::").skip(1) {
                let other = path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
                // An exported macro is at the crate's root, whichever module defines it.
                if other.starts_with("__") {
                    continue;
                }
                assert!(
                    layer_of(other).is_some_and(|other| other < layer) || other == module,
                    "{file:?}: {line}"
                );
                imports += 1;
            }
        }
    }
    assert!(imports > 50, "only {imports} imports were found");
}
