//! What each command asks of the journal.

use std::time::Duration;

use shopeazy_journal::{Error, Journal, Stage};

use crate::arguments::Command;
use crate::exit::{Exit, Failure};
use crate::item::{Found, Item};

/// A journal that needed it has been migrated by now.
pub async fn run(
    journal: &Journal,
    command: &Command,
    patience: Duration,
) -> Result<Found, Failure> {
    let missing = |what| {
        Failure::new(Exit::NotFoundOrRefused, format!("the journal has no {what} of this name"))
    };
    let show_cart = async |name| match journal.cart_status(name).await? {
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
            journal.mark_paid(cart, order_id).await?;
            Found::Marked(show_cart(cart).await?)
        }
        Command::MarkNotPaid { cart } => {
            journal.mark_not_paid(cart).await?;
            Found::Marked(show_cart(cart).await?)
        }
        Command::MarkDone { action } => {
            journal.mark_done(action).await?;
            Found::Marked(show_action(action).await?)
        }
        Command::Erase { cart } if journal.erase(cart).await? => Found::Done("The cart is erased."),
        Command::Erase { .. } => return Err(missing("cart")),
        Command::Migrate => Found::Done("The journal is up to date."),
    })
}

async fn list(journal: &Journal, patience: Duration) -> Result<Vec<Item>, Error> {
    let carts = journal.open_carts().await?;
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
