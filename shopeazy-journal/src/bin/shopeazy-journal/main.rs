//! Shows a person what is stuck in a journal, and records what they found out.

mod arguments;
mod commands;
mod escape;
mod exit;
mod item;
mod location;
mod output;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use shopeazy_journal::Journal;

use crate::arguments::{Arguments, Command};
use crate::escape::escape;
use crate::exit::{Exit, ToolError};
use crate::item::Shown;

fn main() -> ExitCode {
    let exit = Arguments::read().map_or_else(
        |exit| exit,
        |arguments| {
            run(&arguments).unwrap_or_else(|failure| {
                warn(&failure.message);
                failure.exit
            })
        },
    );
    ExitCode::from(exit as u8)
}

fn run(arguments: &Arguments) -> Result<Exit, ToolError> {
    let url = location::url(arguments.journal.clone())?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| ToolError::new(Exit::Failed, error))?;
    let found = runtime.block_on(async {
        if let Command::Migrate = arguments.command {
            Journal::migrate(&url).await?;
        }
        let journal = Journal::builder(url).create_tables(false).open().await?;
        let found = commands::run(&journal, &arguments.command, arguments.patience()).await;
        // A mark is durable by now, so this must not make it look as if it had failed.
        if let Err(error) = journal.close().await {
            warn(&error.to_string());
        }
        found
    })?;
    let text = if arguments.json { output::json(&found) } else { output::text(&found) };
    match io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()) {
        // A reader such as `head` may leave early, which changes nothing about the journal.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(ToolError::new(Exit::Failed, format!("the output could not be written: {error}")))
        }
        _ => Ok(exit_for(&found)),
    }
}

fn exit_for(found: &Shown) -> Exit {
    match found {
        Shown::Marked(_) => Exit::Fine,
        _ if found.items().iter().any(|item| item.needs_person) => Exit::NeedsPerson,
        _ => Exit::Fine,
    }
}

/// Unlike `eprintln!`, it does not panic if nobody is reading.
fn warn(message: &str) {
    let _ = writeln!(io::stderr(), "shopeazy-journal: {}", escape(message));
}
