//! What the tables hold.

use crate::support::*;

on_both_databases! {
    async fn a_request_is_held_only_while_in_doubt_and_a_credential_never(rig: Rig) {
        let rig = rig.killed_after_the_work("first").await;
        let details = rig.database.details().await;
        // `{"card":"first"}` in Base64.
        let request = "eyJjYXJkIjoiZmlyc3QifQ==";
        assert!(details.contains(request) && !details.contains("sez_pub"), "{details}");
        rig.finish().await.unwrap();
        assert!(!rig.database.details().await.contains(request));
    }
}

#[cfg(unix)]
#[tokio::test]
async fn only_its_owner_can_read_a_new_file() {
    use std::os::unix::fs::PermissionsExt;

    let rig = Rig::on(Database::sqlite()).await;
    rig.order().await.unwrap();
    let files = std::fs::read_dir(rig.database.file().unwrap().parent().unwrap()).unwrap();
    let modes: Vec<_> =
        files.map(|file| file.unwrap().metadata().unwrap().permissions().mode() & 0o777).collect();
    assert_eq!(modes, [0o600; 3], "the database, its log and its index");
}
