//! SQLite's log, and forks.

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use shopeazy_journal::Journal;
use sqlx::{Connection, Executor, SqliteConnection};
use tempfile::TempDir;

use crate::{PROBE, Shop};

const MIB: u64 = 1 << 20;

#[tokio::test]
async fn the_log_shrinks_once_a_long_reader_has_left_and_is_emptied_by_close() {
    let (folder, shop) = (TempDir::new().unwrap(), Shop::open().await);
    let url = format!("sqlite://{}/shop.db", folder.path().display());
    let log = || folder.path().join("shop.db-wal").metadata().unwrap().len();
    let journal = Journal::open(&url).await.unwrap();
    let mut reader = SqliteConnection::connect(&url).await.unwrap();
    reader.execute("BEGIN; SELECT count(*) FROM sqlite_master").await.unwrap();
    while log() < 6 * MIB {
        shop.order(&journal, &shop.orders().to_string()).await.unwrap();
    }
    reader.execute("ROLLBACK").await.unwrap();
    shop.order(&journal, "after the reader").await.unwrap();
    assert!(log() <= 4 * MIB, "{}", log());

    // The reader's connection is still open, so the file stays.
    journal.close().await.unwrap();
    assert_eq!(log(), 0);
}

#[test]
fn a_forked_child_cannot_open_a_file_that_was_open_at_the_fork() {
    let folder = TempDir::new().unwrap();
    std::os::unix::fs::symlink("shop.db", folder.path().join("link.db")).unwrap();
    let child_says = |when, url| {
        let mut probe = Command::new(PROBE);
        let output = probe.args([when, "sqlite://shop.db", url]).current_dir(&folder).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    for url in ["sqlite://shop.db", "sqlite://./shop.db", "sqlite://link.db"] {
        let said = child_says("fork", url);
        assert!(said.contains("close the journal before the fork"), "{said}");
        assert_eq!(child_says("close-and-fork", url), "open\n");
    }
    assert_eq!(child_says("fork", "sqlite://other.db"), "open\n");
}

#[tokio::test]
#[ignore = "needs the sqlite3 program"]
async fn the_backup_and_restore_of_the_docs_give_files_that_only_their_owner_can_read() {
    let (folder, shop) = (TempDir::new().unwrap(), Shop::open().await);
    let url = format!("sqlite://{}/shop.db", folder.path().display());
    let docs = include_str!("../../../../docs/internals/databases.md");
    let run = |step: &str| {
        let row = docs.lines().find(|line| line.starts_with(step)).unwrap();
        let script = format!("umask 022; {}", row.split('`').nth(1).unwrap());
        let mut shell = Command::new("sh");
        assert!(shell.args(["-ec", &script]).current_dir(&folder).status().unwrap().success());
    };
    let journal = Journal::open(&url).await.unwrap();
    shop.order(&journal, "before the backup").await.unwrap();
    run("| Back up");
    journal.close().await.unwrap();
    run("| Restore");

    let journal = Journal::open(&url).await.unwrap();
    assert!(journal.status("before the backup").await.unwrap().is_some());
    for file in std::fs::read_dir(&folder).unwrap().map(Result::unwrap) {
        assert_eq!(file.metadata().unwrap().mode() & 0o777, 0o600, "{file:?}");
    }
}
