//! `cargo cost`: what a call costs, beside hand-written reqwest.
//!
//! The server and each client are processes of their own, so that only the client is measured.

mod contenders;
mod measure;
mod report;

use anyhow::Result;
use bench::server;
use clap::Parser;

#[derive(Parser)]
#[command(
    bin_name = "cargo cost",
    about = "What a call costs, beside hand-written reqwest. Needs valgrind."
)]
enum Role {
    /// Run every measurement. This is the default
    Report,
    /// Serve on loopback until standard input closes
    Server,
    /// Make calls, and print how many seconds they took
    Client {
        url: String,
        #[command(flatten)]
        load: contenders::Load,
    },
}

fn main() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    match if std::env::args_os().len() > 1 { Role::parse() } else { Role::Report } {
        Role::Report => report::report(),
        Role::Server => runtime.block_on(server::serve()),
        Role::Client { url, load } => {
            println!("{}", runtime.block_on(contenders::run(&url, load))?.as_secs_f64());
            Ok(())
        }
    }
}
