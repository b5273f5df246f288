//! From a package of the workspace to a page on loopback.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, iter};

use anyhow::{Context, Result, ensure};
use axum::Router;
use axum::http::{StatusCode, Uri};
use axum::response::{Html, Redirect};
use axum::routing::{any, get};
use serde_json::Value;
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
    let not_found = fs::read_to_string(folder.join("404.html")).unwrap_or_default();
    let files = ServeDir::new(folder)
        .call_fallback_on_method_not_allowed(true)
        .fallback(any((StatusCode::NOT_FOUND, Html(not_found))));
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, routes.fallback_service(files)).into_future());
    Ok(url)
}

/// Serves the example's page at `/`. A provider may send the shopper back to it with a POST.
pub fn home(html: String) -> Router {
    let get_instead = async |address: Uri| Redirect::to(&address.to_string());
    Router::new().route("/", get(Html(html)).post(get_instead))
}

/// Builds the example, and gives the folder to serve.
pub fn checkout_page() -> Result<PathBuf> {
    let folder = build("checkout-page")?;
    let examples = root().join("examples");
    for file in ["index.html", "404.html", "purchases.js"] {
        fs::copy(examples.join("checkout-page").join(file), folder.join(file))?;
    }
    fs::copy(examples.join("shop/common/style.css"), folder.join("style.css"))?;
    Ok(folder)
}

/// Builds the example `shop`, and gives its program.
pub fn server_shop() -> Result<PathBuf> {
    let mut compile = Command::new("cargo");
    // The whole workspace has the features of a test run, so only the example is compiled.
    compile.args(["build", "--quiet", "--workspace", "--example", "shop"]);
    compile.arg("--message-format=json-render-diagnostics");
    // Some build scripts run again if they see another package's variables.
    let is_packages =
        |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_packages)) {
        compile.env_remove(name);
    }
    let output = compile.current_dir(root()).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "cargo failed");
    // Cargo's settings decide where it is.
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let mut programs = messages.filter_map(|it| Some(it.ok()?["executable"].as_str()?.into()));
    programs.next().context("cargo named no program")
}

/// The example's `config.json`.
pub fn config(fake: &FakeShopEazy, store_key: &str) -> String {
    format!(r#"{{"baseUrl": "{}", "storeKey": "{store_key}"}}"#, fake.url())
}
