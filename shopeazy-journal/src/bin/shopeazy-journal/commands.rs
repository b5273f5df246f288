//! What each command asks of the journal.

use std::time::Duration;

use shopeazy_journal::{Error, Journal, Stage};

use crate::arguments::Command;
use crate::exit::{Exit, ToolError};
use crate::item::{Item, Shown};

/// A journal that needed it has been migrated by now.
pub async fn run(
    journal: &Journal,
    command: &Command,
    patience: Duration,
) -> Result<Shown, ToolError> {
    let missing = |what| {
        ToolError::new(Exit::NotFoundOrRefused, format!("the journal has no {what} of this name"))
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
        Command::List => Shown::List(list(journal, patience).await?),
        Command::Cart { cart } => Shown::One(show_cart(cart).await?),
        Command::Order { id } => Shown::List(carts_of_order(journal, id, patience).await?),
        Command::Action { action } => Shown::One(show_action(action).await?),
        Command::MarkPaid { cart, order_id } => {
            journal.mark_paid(cart, order_id).await?;
            Shown::Marked(show_cart(cart).await?)
        }
        Command::MarkNotPaid { cart } => {
            journal.mark_not_paid(cart).await?;
            Shown::Marked(show_cart(cart).await?)
        }
        Command::MarkDone { action } => {
            journal.mark_done(action).await?;
            Shown::Marked(show_action(action).await?)
        }
        Command::Erase { cart } if journal.erase(cart).await? => Shown::Done("The cart is erased."),
        Command::Erase { .. } => return Err(missing("cart")),
        Command::Migrate => Shown::Done("The journal is up to date."),
    })
}

/// There can be several, since two stores may use the same id.
async fn carts_of_order(
    journal: &Journal,
    id: &str,
    patience: Duration,
) -> Result<Vec<Item>, ToolError> {
    let mut items = Vec::new();
    for cart in journal.carts_of_order(id).await? {
        items.extend(journal.cart_status(cart).await?.map(|status| Item::cart(&status, patience)));
    }
    if items.is_empty() {
        return Err(ToolError::new(Exit::NotFoundOrRefused, "no cart has an order of this id"));
    }
    Ok(items)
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
