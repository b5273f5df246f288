//! From a package of the workspace to a page on loopback.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, iter};

use anyhow::{Context, Result, ensure};
use axum::Router;
use shopeazy_fake::FakeShopEazy;
use tokio::net::TcpListener;
use tower_http::services::ServeDir;

const TARGET: &str = "wasm32-unknown-unknown";

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Builds `package` for size, and gives the folder that holds its module and its JavaScript.
///
/// `WASM_TOOLCHAIN` may name the `bin` folder of another Rust, where this one lacks the target.
pub fn build(package: &str) -> Result<PathBuf> {
    let output = root().join("target/wasm");
    let mut compile = Command::new("cargo");
    if let Some(toolchain) = env::var_os("WASM_TOOLCHAIN").filter(|folder| !folder.is_empty()) {
        let path = env::var_os("PATH").unwrap_or_default();
        compile.env(
            "PATH",
            env::join_paths(iter::once(toolchain.into()).chain(env::split_paths(&path)))?,
        );
        // Cargo points this at its own toolchain's libraries.
        compile.env_remove("LD_LIBRARY_PATH");
    }
    compile.args([
        "build",
        "--quiet",
        "--profile",
        "small",
        "--target",
        TARGET,
        "--package",
        package,
    ]);
    run(compile.arg("--target-dir").arg(&output))
        .with_context(|| format!("cannot build {package}; try `rustup target add {TARGET}`"))?;

    let module = output.join(format!("{TARGET}/small/{}.wasm", package.replace('-', "_")));
    let folder = output.join(package);
    let mut bind = Command::new("cargo");
    bind.args(
        "run --quiet --package browser-tests --features bind --bin bind --target-dir".split(' '),
    );
    run(bind.args([&output.join("bind"), &module, &folder]))?;
    Ok(folder)
}

fn run(cargo: &mut Command) -> Result<()> {
    ensure!(cargo.current_dir(root()).status()?.success(), "cargo failed");
    Ok(())
}

/// Serves `folder` and `routes` until the runtime ends, and gives the URL.
pub async fn serve(folder: &Path, routes: Router) -> Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/", listener.local_addr()?);
    tokio::spawn(
        axum::serve(listener, routes.fallback_service(ServeDir::new(folder))).into_future(),
    );
    Ok(url)
}

/// Builds the example, and gives the folder to serve.
pub fn checkout_page() -> Result<PathBuf> {
    let folder = build("checkout-page")?;
    fs::copy(root().join("examples/checkout-page/index.html"), folder.join("index.html"))?;
    Ok(folder)
}

/// Builds the example `shop`, and gives its program.
pub fn server_shop() -> Result<PathBuf> {
    let mut compile = Command::new("cargo");
    // The whole workspace has the features of a test run, so only the example is compiled.
    compile.args(["build", "--quiet", "--workspace", "--example", "shop"]);
    // Some build scripts run again if they see another package's variables.
    let is_packages =
        |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_packages)) {
        compile.env_remove(name);
    }
    run(&mut compile)?;
    let test = env::current_exe()?;
    let profile = test.ancestors().nth(2).context("the test is not in a target folder")?;
    Ok(profile.join(format!("examples/shop{}", env::consts::EXE_SUFFIX)))
}

/// The example's `config.json`.
pub fn config(fake: &FakeShopEazy, store_key: &str) -> String {
    format!(r#"{{"baseUrl": "{}", "storeKey": "{store_key}"}}"#, fake.url())
}
