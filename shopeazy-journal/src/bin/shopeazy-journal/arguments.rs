//! The command line.

use std::ffi::OsString;
use std::io::{self, Write};
use std::time::Duration;

use clap::error::ContextValue;
use clap::{Parser, Subcommand};

use crate::escape::escape;
use crate::exit::Exit;
use crate::location::may_hold_password;

const AFTER_HELP: &str = "\
Examples:
  shopeazy-journal --journal shop.db list
  export SHOPEAZY_JOURNAL=postgres://shop@db.internal/shop
  shopeazy-journal list --json
  shopeazy-journal cart cart-17
  shopeazy-journal order order_9
  shopeazy-journal mark-paid cart-17 order_9
  shopeazy-journal mark-done sync-4/prod_1
  shopeazy-journal erase cart-17

Exit codes:
  0  Fine: nothing shown needs a person, or the change was made
  1  Something shown needs a person
  2  The command line or the URL is wrong
  3  There is no such cart, order or action, or the change was refused
  4  There is no journal, or the database or the output failed";

/// Shows what is stuck in a journal, and records what a person has found out at ShopEazy.
///
/// It sends nothing to ShopEazy, needs no store key, and creates no journal.
#[derive(Parser)]
#[command(name = "shopeazy-journal", version, after_help = AFTER_HELP)]
pub struct Arguments {
    /// A sqlite:// or postgres:// URL, or the path of a SQLite file [default: $SHOPEAZY_JOURNAL]
    ///
    /// Put a URL with a password in the variable, since other users can see a command line.
    #[arg(short, long, global = true, value_name = "URL_OR_PATH")]
    pub journal: Option<OsString>,
    /// Print JSON, and not a table
    #[arg(long, global = true)]
    pub json: bool,
    /// What has been in doubt, unacknowledged or overdue for recovery for this long needs a person too
    #[arg(long, global = true, value_name = "MINUTES", default_value_t = 60)]
    patience: u32,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// List the open carts and the unfinished actions of `once`, and why each is open
    List,
    /// Show the status of a cart
    Cart {
        /// The cart's name
        cart: String,
    },
    /// Show the cart that has an order
    Order {
        /// The order's id at ShopEazy
        id: String,
    },
    /// Show the status of an action of `once`
    Action {
        /// The action's name
        action: String,
    },
    /// Record that this order of a cart was paid. Recovery then tells the app
    MarkPaid {
        /// The cart's name
        cart: String,
        /// One of the cart's own orders
        order_id: String,
    },
    /// Record that none of a cart's orders was paid. The cart can then pay again
    MarkNotPaid {
        /// The cart's name
        cart: String,
    },
    /// Record that an action of `once` happened. It is then never sent again
    MarkDone {
        /// The action's name
        action: String,
    },
    /// Drop a cart's inputs and responses, and so its customer's details. A paid cart stays paid
    Erase {
        /// The cart's name
        cart: String,
    },
    /// Bring a journal of 0.1 or 0.2 to this release's format. Back it up first: there is no way back
    Migrate,
}

impl Arguments {
    /// On `Err`, the help or the mistake has been printed.
    pub fn read() -> Result<Self, Exit> {
        Self::try_parse().map_err(|mut error| {
            if !error.use_stderr() {
                let _ = error.print();
                return Exit::Fine;
            }
            // The message quotes a misplaced argument, which may be the URL.
            let quoted = error.context().filter_map(|(kind, value)| match value {
                ContextValue::String(text) if may_hold_password(text) => Some((kind, "...".into())),
                ContextValue::String(text) => Some((kind, escape(text))),
                _ => None,
            });
            for (kind, text) in quoted.collect::<Vec<_>>() {
                error.insert(kind, ContextValue::String(text));
            }
            // Its tips quote the argument again.
            error.remove(clap::error::ContextKind::Suggested);
            let _ = write!(io::stderr(), "{error}");
            Exit::Usage
        })
    }

    pub fn patience(&self) -> Duration {
        Duration::from_mins(self.patience.into())
    }
}
