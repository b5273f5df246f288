//! Journals that 0.1 wrote. Never edit or regenerate a fixture: every release must open each.

mod carts;
mod entries;
mod failures;

use std::time::SystemTime;

use crate::carts::*;

/// When the clock of the fixtures of 0.1.2 ended.
const THEN: Duration = Duration::from_secs(1_798_856_400);

impl Rig {
    /// It has a cart and an entry in every state. Its header says what money was taken for each.
    fn fixture(&self) -> &'static str {
        match self.database.file() {
            Some(_) => include_str!("../data/journal-0.1.2.sqlite.sql"),
            None => include_str!("../data/journal-0.1.2.postgres.sql"),
        }
    }

    /// Leaves the journal closed, and the database as the old release did. Only the port differs.
    async fn restore(&self, dump: &str) {
        self.journal.close().await.unwrap();
        self.database.drop_tables().await;
        self.database.run(dump.replace("https://api.shopeazy.co", &self.fake.url())).await;
    }

    /// Migrates it, with a clock that stands still.
    async fn open_at(self, time: SystemTime) -> Self {
        let builder = Journal::builder(&self.database.url).clock(move || time);
        Self { journal: builder.open().await.unwrap(), ..self }
    }
}

/// The migration goes by the real clock, which may be on either side of the fixtures'.
fn after_the_migration() -> SystemTime {
    SystemTime::now().max(SystemTime::UNIX_EPOCH + THEN) + A_QUIET_WHILE
}
