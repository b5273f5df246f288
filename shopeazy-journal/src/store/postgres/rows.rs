//! Reading rows. `schema` is quoted, with its dot.

use std::collections::HashMap;

use tokio_postgres::types::{FromSqlOwned, Type};
use tokio_postgres::{Client, Error};

use crate::store::database::{Key, Listed, Query, Row, Table};
use crate::store::sql::{self, Names, VERSION_TABLE};

pub(super) async fn load(
    client: &Client,
    schema: &str,
    keys: &[&Key],
) -> Result<Vec<Option<Row>>, Error> {
    let mut found = HashMap::new();
    for of in [Table::Entries, Table::Carts] {
        let names = Vec::from_iter(keys.iter().filter(|key| key.table == of).map(|key| &*key.name));
        if names.is_empty() {
            continue;
        }
        let Names { table, label, time } = sql::names(of);
        let query = format!(
            "SELECT name, revision, {label}, {time}, finished, details FROM {schema}{table} WHERE name = ANY ($1)"
        );
        for row in client.query_typed(&query, &[(&names, Type::TEXT_ARRAY)]).await? {
            let (revision, label, time) = (row.try_get(1)?, row.try_get(2)?, row.try_get(3)?);
            let (finished, details) = (row.try_get(4)?, row.try_get::<_, &str>(5)?.into());
            found.insert(
                Key::new(of, row.try_get(0)?),
                Row { revision, label, time, finished, details, order_ids: None },
            );
        }
    }
    Ok(keys.iter().map(|key| found.remove(*key)).collect())
}

pub(super) async fn list(
    client: &Client,
    schema: &str,
    table: Table,
    query: Query,
) -> Result<Vec<Listed>, Error> {
    let (query, parameter) = sql::list(schema, table, query);
    let parameters = Vec::from_iter(parameter.iter().map(|it| (it as _, Type::TEXT)));
    let read = |row: &tokio_postgres::Row| {
        Ok(Listed { name: row.try_get(0)?, label: row.try_get(1)?, time: row.try_get(2)? })
    };
    client.query_typed(&query, &parameters).await?.iter().map(read).collect()
}

/// `schema` is quoted, and has no dot.
pub(super) async fn version(client: &Client, schema: &str) -> Result<Option<i64>, Error> {
    one(client, &format!("SELECT max(version)::int8 FROM {schema}.{VERSION_TABLE}")).await
}

/// The one value that a query gives.
pub(super) async fn one<T: FromSqlOwned>(client: &Client, query: &str) -> Result<T, Error> {
    client.query_typed_one(query, &[]).await?.try_get(0)
}
