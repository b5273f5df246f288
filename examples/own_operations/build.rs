//! In your own app, this is the `build.rs` beside `Cargo.toml`.

fn main() -> Result<(), shopeazy_codegen::Error> {
    shopeazy_codegen::merchant("own_operations/merchant.yaml").generate()?;
    shopeazy_codegen::storefront("own_operations/storefront.yaml").generate()
}
