//! Keeping the index by order id in step with the carts, within their commit.
//!
//! These statements leave before it is known which changes have applied. So each row of theirs holds
//! only if its cart then has the new revision.

use futures_util::future::try_join;
use tokio_postgres::types::Type;
use tokio_postgres::{Client, Error};

use crate::store::database::{Change, Table};
use crate::store::sql::{self, ORDERS_TABLE};

/// `schema` is quoted, with its dot.
pub(super) async fn update(
    client: &Client,
    schema: &str,
    changes: &[Change<'_>],
) -> Result<(), Error> {
    try_join(clear(client, schema, changes), add(client, schema, changes)).await?;
    Ok(())
}

async fn clear(client: &Client, schema: &str, changes: &[Change<'_>]) -> Result<(), Error> {
    let (mut carts, mut revisions) = (Vec::new(), Vec::new());
    for change in changes.iter().filter(|change| change.clears_index()) {
        carts.push(&*change.key.name);
        revisions.push(change.to.map(|row| row.revision));
    }
    if carts.is_empty() {
        return Ok(());
    }
    let delete = format!(
        "DELETE FROM {schema}{ORDERS_TABLE} WHERE cart = ANY ($1)
         AND $2[array_position($1, cart)] IS NOT DISTINCT FROM ({})",
        revision_of_cart(schema),
    );
    let values = [(&carts as _, Type::TEXT_ARRAY), (&revisions as _, Type::INT8_ARRAY)];
    client.execute_typed(&delete, &values).await?;
    Ok(())
}

async fn add(client: &Client, schema: &str, changes: &[Change<'_>]) -> Result<(), Error> {
    let (mut ids, mut carts, mut revisions) = (Vec::new(), Vec::new(), Vec::new());
    for change in changes {
        for id in change.ids_to_index() {
            ids.push(id);
            carts.push(&*change.key.name);
            revisions.push(change.to.map(|row| row.revision));
        }
    }
    if ids.is_empty() {
        return Ok(());
    }
    let insert = format!(
        "INSERT INTO {schema}{ORDERS_TABLE} (order_id, cart)
         SELECT id, cart FROM unnest($1, $2, $3) AS added (id, cart, new_revision)
         WHERE new_revision = ({}) ON CONFLICT DO NOTHING",
        revision_of_cart(schema),
    );
    let values = [
        (&ids as _, Type::TEXT_ARRAY),
        (&carts as _, Type::TEXT_ARRAY),
        (&revisions as _, Type::INT8_ARRAY),
    ];
    client.execute_typed(&insert, &values).await?;
    Ok(())
}

fn revision_of_cart(schema: &str) -> String {
    format!("SELECT revision FROM {schema}{} WHERE name = cart", sql::names(Table::Carts).table)
}
