//! What a shopper downloads.

use std::io::Read;
use std::path::Path;

use flate2::Compression;
use flate2::read::GzEncoder;

use super::shopper::FOLDER;

fn gzipped(module: &Path) -> usize {
    let bytes = std::fs::read(module).unwrap();
    let size = GzEncoder::new(&*bytes, Compression::best()).read_to_end(&mut Vec::new()).unwrap();
    println!("{} is {size} bytes gzipped", module.display());
    size
}

#[test]
#[ignore = "needs the wasm target"]
fn the_page_is_under_260_kb() {
    assert!(gzipped(&FOLDER.join("checkout_page_bg.wasm")) < 260_000);
}
