//! One suite for both databases. The PostgreSQL tests are ignored unless asked for: set
//! `JOURNAL_TEST_POSTGRES` to the URL of a server on which they may create databases. With
//! `JOURNAL_TEST_POOLER` too, the journals connect through that.

/// Makes each function a test on SQLite and a test on PostgreSQL.
macro_rules! on_both_databases {
    ($(async fn $name:ident($rig:ident: Rig) $body:block)*) => {$(
        mod $name {
            use super::*;

            async fn test($rig: Rig) $body

            #[tokio::test]
            async fn sqlite() {
                test(Rig::on(Database::sqlite()).await).await;
            }

            #[tokio::test]
            #[ignore = "needs a PostgreSQL server in JOURNAL_TEST_POSTGRES"]
            async fn postgres() {
                test(Rig::on(Database::postgres().await).await).await;
            }
        }
    )*};
}

mod blocking;
mod carts;
mod checkouts;
mod clients;
mod declines;
mod failovers;
mod failures;
mod housekeeping;
mod latest;
mod migration;
mod names_and_calls;
mod opening;
mod overlaps;
mod relay;
mod settling;
mod shared_commits;
mod stored_format;
mod support;
