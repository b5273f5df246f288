//! What a shopper downloads.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::GzEncoder;

use crate::shop::FOLDER;

/// A figure to watch, with no limit.
#[test]
#[ignore = "needs the wasm target"]
fn the_page_builds_and_its_size_is_printed() {
    let module = std::fs::read(FOLDER.join("checkout_page_bg.wasm")).unwrap();
    assert!(module.starts_with(b"\0asm"));
    let size = GzEncoder::new(&*module, Compression::best()).read_to_end(&mut Vec::new()).unwrap();
    // The test runner would hide what `println!` prints.
    writeln!(std::io::stderr(), "The checkout page is {size} bytes of gzipped WebAssembly")
        .unwrap();
}
