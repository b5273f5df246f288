//! The tables and the statements, which are the same in both databases.
//!
//! The tables are a stored format: see `docs/journal.md`. They carry their own version, since
//! `_sqlx_migrations` belongs to the app.

use shopeazy_core::__private::Cause;
use shopeazy_core::ErrorKind;

const VERSION: i64 = 1;

pub(super) const READ_VERSION: &str = "SELECT max(version) FROM shopeazy_journal_schema";
pub(super) const CREATE_TABLES: &str = "
    CREATE TABLE shopeazy_journal_schema (version BIGINT NOT NULL);
    INSERT INTO shopeazy_journal_schema (version) VALUES (1);
    CREATE TABLE shopeazy_journal_entries (
        name TEXT NOT NULL PRIMARY KEY,
        revision BIGINT NOT NULL,
        operation TEXT NOT NULL,
        first_sent BIGINT NOT NULL,
        finished BIGINT,
        details TEXT NOT NULL
    );
    CREATE INDEX shopeazy_journal_entries_by_finish ON shopeazy_journal_entries (finished);";

pub(super) const INSERT: &str = "
    INSERT INTO shopeazy_journal_entries (name, revision, operation, first_sent, finished, details)
    VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (name) DO NOTHING";

pub(super) fn check_version(found: Option<i64>) -> Result<(), Cause> {
    let why = match found {
        Some(VERSION) => return Ok(()),
        Some(newer) if newer > VERSION => format!(
            "the journal's schema has version {newer}, which is newer than this release reads \
             ({VERSION}), so upgrade the SDK"
        ),
        _ => "the journal's schema has no valid version".to_owned(),
    };
    Err(Cause::new(ErrorKind::Storage, why))
}

pub(super) fn failed(error: sqlx::Error) -> Cause {
    let why = error.to_string().replace(char::is_control, " ");
    Cause::new(ErrorKind::Storage, format!("the journal's database failed ({why})"))
        .with_source(error)
}

/// Leaves out the parser's own message, which may quote a password.
pub(super) fn bad_url(_: sqlx::Error) -> Cause {
    Cause::invalid_config("the database's URL is not valid, or has an unknown parameter")
}

/// Implements `Store` for a type with the methods `connection` and `time`. A generic one would be far longer.
macro_rules! sql_store {
    ($store:ty) => {
        const _: () = {
            use $crate::store::sql::failed;
            use $crate::store::{Listed, Row, Store, Stored, in_time};

            impl Store for $store {
                fn load<'a>(&'a self, name: &'a str) -> Stored<'a, Option<Row>> {
                    let query = sqlx::query_as(
                        "SELECT revision, operation, first_sent, finished, details
                         FROM shopeazy_journal_entries WHERE name = $1",
                    );
                    Box::pin(in_time(async move {
                        let mut connection = self.connection().await?;
                        let found = query.bind(name).fetch_optional(&mut *connection).await;
                        let row = |(revision, operation, first_sent, finished, details)| Row {
                            revision,
                            operation,
                            first_sent,
                            finished,
                            details,
                        };
                        Ok(found.map_err(failed)?.map(row))
                    }))
                }

                fn now(&self) -> Stored<'_, Option<std::time::SystemTime>> {
                    Box::pin(in_time(self.time()))
                }

                fn create<'a>(&'a self, name: &'a str, row: &'a Row) -> Stored<'a, bool> {
                    let query = sqlx::query($crate::store::sql::INSERT);
                    let query = query.bind(name).bind(row.revision).bind(&row.operation);
                    let query = query.bind(row.first_sent).bind(row.finished).bind(&row.details);
                    Box::pin(in_time(async move {
                        // The commit is sent only while we still wait, and the name is locked.
                        let mut connection = self.connection().await?;
                        let mut open = sqlx::Connection::begin(&mut *connection).await.map_err(failed)?;
                        let done = query.execute(&mut *open).await.map_err(failed)?;
                        open.commit().await.map_err(failed).map(|()| done.rows_affected() == 1)
                    }))
                }

                fn put<'a>(
                    &'a self,
                    name: &'a str,
                    revision: Option<i64>,
                    row: &'a Row,
                ) -> Stored<'a, bool> {
                    let query = sqlx::query(match revision {
                        None => $crate::store::sql::INSERT,
                        Some(_) => {
                            "UPDATE shopeazy_journal_entries
                             SET revision = $2, operation = $3, first_sent = $4, finished = $5,
                                 details = $6
                             WHERE name = $1 AND revision = $7"
                        }
                    });
                    let query = query.bind(name).bind(row.revision).bind(&row.operation);
                    let query = query.bind(row.first_sent).bind(row.finished).bind(&row.details);
                    let query = revision.into_iter().fold(query, |query, old| query.bind(old));
                    Box::pin(in_time(async move {
                        let done = query.execute(&mut *self.connection().await?).await;
                        Ok(done.map_err(failed)?.rows_affected() == 1)
                    }))
                }

                fn delete<'a>(&'a self, name: &'a str, revision: i64) -> Stored<'a, bool> {
                    let query = sqlx::query(
                        "DELETE FROM shopeazy_journal_entries WHERE name = $1 AND revision = $2",
                    );
                    Box::pin(in_time(async move {
                        let query = query.bind(name).bind(revision);
                        let done = query.execute(&mut *self.connection().await?).await;
                        Ok(done.map_err(failed)?.rows_affected() == 1)
                    }))
                }

                fn unfinished(&self) -> Stored<'_, Vec<Listed>> {
                    let query = sqlx::query_as(
                        "SELECT name, operation, first_sent FROM shopeazy_journal_entries
                         WHERE finished IS NULL ORDER BY first_sent, name",
                    );
                    Box::pin(in_time(async move {
                        query.fetch_all(&mut *self.connection().await?).await.map_err(failed)
                    }))
                }

                fn prune_some(&self, before: i64) -> Stored<'_, u64> {
                    // The first condition holds even if a name runs again while this does.
                    // `+ 0` keeps the planner from scanning every old entry for it.
                    let query = sqlx::query(
                        "DELETE FROM shopeazy_journal_entries WHERE finished + 0 < $1 AND name IN (
                             SELECT name FROM shopeazy_journal_entries WHERE finished < $1
                             ORDER BY finished LIMIT 1000
                         )",
                    );
                    Box::pin(in_time(async move {
                        let done = query.bind(before).execute(&mut *self.connection().await?).await;
                        Ok(done.map_err(failed)?.rows_affected())
                    }))
                }
            }
        };
    };
}

pub(super) use sql_store;
