//! From a URL to a store.

use shopeazy_core::__private::Cause;

use super::database::Settings;
use super::queue::Store;

enum Kind {
    #[cfg(feature = "sqlite")]
    Sqlite,
    #[cfg(feature = "postgres")]
    Postgres,
}

#[cfg_attr(not(any(feature = "sqlite", feature = "postgres")), expect(unused_variables))]
pub(crate) async fn open(url: &str, settings: Settings) -> Result<Store, Cause> {
    match kind(url)? {
        #[cfg(feature = "sqlite")]
        Kind::Sqlite => super::sqlite::open(url, settings).await,
        #[cfg(feature = "postgres")]
        Kind::Postgres => super::postgres::open(url, settings).await,
    }
}

pub(crate) fn schema_sql(url: &str) -> Result<String, Cause> {
    match kind(url)? {
        #[cfg(feature = "sqlite")]
        Kind::Sqlite => Ok(super::sql::schema(super::sql::SQLITE_SECRET)),
        #[cfg(feature = "postgres")]
        Kind::Postgres => Ok(super::postgres::schema_sql()),
    }
}

fn kind(url: &str) -> Result<Kind, Cause> {
    let needs =
        |feature| format!("this database needs the `{feature}` feature of shopeazy-journal");
    Err(Cause::invalid_config(match url.split_once(':').map(|(scheme, _)| scheme) {
        #[cfg(feature = "sqlite")]
        Some("sqlite") => return Ok(Kind::Sqlite),
        #[cfg(feature = "postgres")]
        Some("postgres" | "postgresql") => return Ok(Kind::Postgres),
        Some(scheme) if scheme == "sqlite" => needs("sqlite"),
        Some(scheme) if ["postgres", "postgresql"].contains(&scheme) => needs("postgres"),
        Some("indexeddb") => "IndexedDB is only in a browser, on wasm32-unknown-unknown".to_owned(),
        _ if url.starts_with('\u{feff}') => {
            "the database's URL starts with a byte order mark".to_owned()
        }
        _ => "the database's URL must start with sqlite:// or postgres://".to_owned(),
    }))
}
