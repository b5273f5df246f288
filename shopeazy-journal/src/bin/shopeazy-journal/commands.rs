//! What each command asks of the journal.

use std::slice;
use std::time::Duration;

use shopeazy_journal::{Error, Journal, Stage};

use crate::arguments::Command;
use crate::exit::{Exit, Failure};
use crate::item::Item;

pub enum Found {
    List(Vec<Item>),
    One(Item),
    /// As it stands after the mark.
    Marked(Item),
}

impl Found {
    pub fn items(&self) -> &[Item] {
        match self {
            Self::List(items) => items,
            Self::One(item) | Self::Marked(item) => slice::from_ref(item),
        }
    }
}

pub async fn run(
    journal: &Journal,
    command: &Command,
    patience: Duration,
) -> Result<Found, Failure> {
    let missing = |what| {
        Failure::new(Exit::NotFoundOrRefused, format!("the journal has no {what} of this name"))
    };
    let show_cart = async |name| match or_no_carts(journal.cart_status(name).await)?.flatten() {
        Some(status) => Ok(Item::cart(&status, patience)),
        None => Err(missing("cart")),
    };
    let show_action = async |name| match journal.status(name).await? {
        Some(status) => Ok(Item::action(&status, patience)),
        None => Err(missing("action")),
    };
    Ok(match command {
        Command::List => Found::List(list(journal, patience).await?),
        Command::Cart { cart } => Found::One(show_cart(cart).await?),
        Command::Action { action } => Found::One(show_action(action).await?),
        Command::MarkPaid { cart, order_id } => {
            or_no_carts(journal.mark_paid(cart, order_id).await)?;
            Found::Marked(show_cart(cart).await?)
        }
        Command::MarkNotPaid { cart } => {
            or_no_carts(journal.mark_not_paid(cart).await)?;
            Found::Marked(show_cart(cart).await?)
        }
        Command::MarkDone { action } => {
            journal.mark_done(action).await?;
            Found::Marked(show_action(action).await?)
        }
    })
}

async fn list(journal: &Journal, patience: Duration) -> Result<Vec<Item>, Error> {
    let carts = or_no_carts(journal.open_carts().await)?.unwrap_or_default();
    let mut items: Vec<_> = carts.iter().map(|cart| Item::cart(cart, patience)).collect();
    for entry in journal.unfinished().await? {
        let mut item = match journal.status(entry.name()).await {
            Ok(Some(status)) if status.state() != Stage::Done => Item::action(&status, patience),
            // It has ended since it was listed.
            Ok(_) => continue,
            // One damaged entry must not hide the rest. A database that has failed ends the list.
            Err(error) => journal.unfinished().await.map(|_| Item::unreadable(&entry, &error))?,
        };
        item.operation = Some(entry.operation().to_owned());
        items.push(item);
    }
    Ok(items)
}

/// `None` for a journal that has no table of carts. Only the database's words tell that from a
/// failure, which a monitor must not take for an empty list.
fn or_no_carts<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    let is_missing = |text: &str| {
        text.contains("no such table: shopeazy_journal_carts")
            || text.contains("shopeazy_journal_carts\" does not exist")
    };
    match result {
        Err(error) if is_missing(&error.to_string()) => Ok(None),
        result => result.map(Some),
    }
}
