//! Writes the clients' generated code, and runs the project's checks. Run it as `cargo xtask <command>`.

mod generate;
mod lowest_versions;
mod mutants;
mod package;
mod project;
mod quick;
#[cfg(test)]
mod tests;
mod time_spec;
mod try_spec;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use shopeazy_codegen::generator::model::Side;

use project::Project;

/// With glibc's allocator, a fragmented heap makes time grow faster than the document.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
struct Arguments {
    /// Work on this copy of the project
    #[arg(long, global = true, value_name = "DIR")]
    root: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write the clients' generated code from the documents in openapi/
    Generate {
        /// Write nothing, and fail if the code is not current
        #[arg(long)]
        check: bool,
    },
    /// Record the names and paging that are generated today, in openapi/*.pins.yaml
    Pin,
    /// Report what any OpenAPI document would release, compile that, and round-trip its examples
    TrySpec {
        /// Which client's key rules and layout to use: storefront or merchant
        #[arg(long, value_parser = side_named)]
        api: Side,
        /// Apply a pin file too, to see which released names it keeps
        #[arg(long, value_name = "FILE")]
        pins: Option<PathBuf>,
        /// Also call each operation at the fake, and read each list. It takes longer to compile
        #[arg(long)]
        calls: bool,
        /// An OpenAPI 3.0 or 3.1 document, in JSON or YAML
        file: PathBuf,
    },
    /// Time the generator on a document, and on one ten times its size
    TimeSpec {
        #[arg(long, hide = true)]
        row: Option<String>,
        /// An OpenAPI 3.0 or 3.1 document, in JSON or YAML
        file: PathBuf,
    },
    /// Build the published crates with the lowest versions that they declare
    LowestVersions,
    /// Break the SDK in known ways, and check that the simulation notices each
    Mutants {
        /// Only those whose names hold this
        #[arg(default_value = "")]
        filter: String,
        /// Try only one in so many
        #[arg(long, default_value = "1")]
        one_in: std::num::NonZeroUsize,
        /// Which of them
        #[arg(long, default_value_t = 0)]
        offset: usize,
    },
    /// Package the crates, then run two examples in a new app that uses them or a git URL
    Package,
    /// Run the checks that need no server, browser or other tool
    Quick,
    /// Run every check, as .ci/run does
    Ci,
}

fn side_named(name: &str) -> Result<Side, &'static str> {
    Side::BOTH.into_iter().find(|side| side.name() == name).ok_or("it is storefront or merchant")
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let result = Project::at(arguments.root).and_then(|project| match arguments.command {
        Command::Generate { check } => generate::generate(&project, check),
        Command::Pin => generate::pin(&project),
        Command::TrySpec { api, pins, calls, file } => {
            try_spec::run(&project, api, &file, pins.as_deref(), calls)
        }
        Command::TimeSpec { file, row: None } => time_spec::run(&file),
        Command::TimeSpec { file, row: Some(title) } => time_spec::time(&title, &file),
        Command::LowestVersions => lowest_versions::run(&project),
        Command::Mutants { filter, one_in, offset } => {
            mutants::run(&project, &filter, one_in, offset)
        }
        Command::Package => package::run(&project),
        Command::Quick => quick::run(&project),
        Command::Ci => project::run(project.command("bash").arg(".ci/run")),
    });
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
