//! The command-line tool, run as a process.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use shopeazy_fake::{FakeShopEazy, Fault, route};
use shopeazy_journal::{Event, Journal, Outcome, Payments, RetryPolicy, Standing};
use storefront_client::Client;
use storefront_client::models::NewOrder;
use tempfile::TempDir;

struct Shop {
    fake: FakeShopEazy,
    client: Client,
    journal: Journal,
    path: PathBuf,
    _folder: TempDir,
}

impl Shop {
    /// Its clock starts so long ago, since the tool goes by the real one.
    async fn open(ago: Duration) -> Self {
        let (fake, folder) = (FakeShopEazy::start().await, TempDir::new().unwrap());
        let client = Client::builder("sez_pub_secret").base_url(fake.url()).build().unwrap();
        let (path, clock) = (folder.path().join("shop.db"), fake.clock());
        let journal = Journal::builder(format!("sqlite://{}", path.display()));
        let journal = journal.clock(move || -> SystemTime { clock() - ago }).open().await.unwrap();
        Self { fake, client, journal, path, _folder: folder }
    }

    fn payments(&self) -> Payments {
        self.journal.payments(async |_| Err::<Standing, _>("lookups are down"))
    }

    async fn leave_cart_in_doubt(&self, cart: &str) {
        self.fake.inject_at(route::PAY_ORDER, Fault::LoseAnswer);
        let checkout = self.payments().checkout(&self.client, cart);
        let checkout = checkout.retry(&RetryPolicy::default().max_attempts(1));
        let outcome = checkout.pay(&input(), &test_data::card("secret")).await;
        assert!(matches!(outcome, Ok(Outcome::Pending(_))), "{outcome:?}");
    }

    async fn leave_action_in_doubt(&self, name: &str) {
        self.fake.inject(Fault::LoseAnswer);
        self.journal.once(name, self.client.orders().create(&input())).await.unwrap_err();
    }

    async fn events(&self) -> Vec<Event> {
        self.payments().recovery(&self.client).pass().await.unwrap()
    }

    fn sql(&self, sql: &str) {
        rusqlite::Connection::open(&self.path).unwrap().execute_batch(sql).unwrap();
    }

    fn run(&self, arguments: &[&str]) -> (i32, String) {
        run(tool(&self.path).args(arguments))
    }

    fn json(&self, arguments: &[&str]) -> (i32, Value) {
        let (code, text) = self.run(&[arguments, &["--json"]].concat());
        (code, serde_json::from_str(&text).expect(&text))
    }
}

fn input() -> NewOrder {
    test_data::order_for("A secret shopper", 1)
}

fn tool(journal: impl AsRef<Path>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shopeazy-journal"));
    command.env("SHOPEAZY_JOURNAL", journal.as_ref());
    command
}

/// The exit code, and all that was printed. Each card, key and password here has `secret` in it.
fn run(command: &mut Command) -> (i32, String) {
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    println!("{command:?}\n{text}");
    assert!(!text.contains("secret") && !text.contains(|it: char| it.is_control() && it != '\n'));
    (output.status.code().unwrap(), text)
}

#[tokio::test]
async fn a_person_settles_the_carts_that_need_review() {
    let shop = Shop::open(Duration::from_hours(25)).await;
    assert_eq!(shop.run(&["list"]), (0, "Nothing is open.\n".into()));
    shop.leave_cart_in_doubt("one").await;
    shop.leave_cart_in_doubt("two").await;
    shop.fake.advance_clock(Duration::from_mins(1));
    assert!(shop.events().await.is_empty());
    shop.fake.advance_clock(Duration::from_hours(25));
    assert!(matches!(shop.events().await[..], [Event::NeedsReview(_), Event::NeedsReview(_)]));
    let sent = shop.fake.requests().len();

    let (code, table) = shop.run(&["list", "--patience", "100000"]);
    assert_eq!((code, table.lines().count()), (1, 3));
    assert!(table.contains("order_2") && table.contains("lookup"));
    let (code, cart) = shop.json(&["cart", "one"]);
    assert_eq!((code, &cart["state"]), (1, &json!("needs review")));
    assert_eq!(cart["orderIds"], json!(["order_1"]));

    assert_eq!(shop.run(&["mark-paid", "one", "order_2"]).0, 3);
    assert_eq!(shop.run(&["mark-paid", "one", "order_1"]).0, 0);
    assert_eq!(shop.run(&["mark-not-paid", "one"]).0, 3);
    assert_eq!(shop.json(&["mark-not-paid", "two"]).1["state"], "not paid");

    for event in shop.events().await {
        assert_eq!(matches!(event, Event::Paid(_)), event.cart() == "one");
        event.acknowledge().await.unwrap();
    }
    assert_eq!(shop.json(&["list"]), (0, json!([])));
    assert_eq!(shop.run(&["cart", "one"]).0, 0);
    assert_eq!(shop.fake.requests().len(), sent);
}

#[tokio::test]
async fn what_is_in_doubt_needs_a_person_only_once_it_is_late() {
    let shop = Shop::open(Duration::from_mins(30)).await;
    shop.leave_cart_in_doubt("cart").await;
    shop.leave_action_in_doubt("action").await;
    let (code, list) = shop.json(&["list"]);
    assert_eq!((code, list.as_array().unwrap().len()), (0, 2));
    for what in ["cart", "action"] {
        assert_eq!(shop.run(&[what, what]).0, 0);
        assert_eq!(shop.run(&[what, what, "--patience", "20"]).0, 1);
        assert_eq!(shop.run(&[what, "unknown"]).0, 3);
    }
}

#[tokio::test]
async fn a_person_marks_an_action_as_done() {
    let shop = Shop::open(Duration::from_hours(25)).await;
    shop.leave_action_in_doubt("sync").await;

    let (code, list) = shop.json(&["list"]);
    assert_eq!((code, &list[0]["operation"]), (1, &json!("orders.create")));
    for arguments in [&["cart", "x"][..], &["mark-not-paid", "x"], &["mark-done", "x"]] {
        assert_eq!(shop.run(arguments).0, 3);
    }
    assert_eq!(shop.json(&["mark-done", "sync"]).1["state"], "done");
    assert_eq!(shop.json(&["list"]), (0, json!([])));
    shop.sql("DROP TABLE shopeazy_journal_v3_carts");
    assert_eq!(shop.run(&["list"]).0, 4);
}

#[tokio::test]
async fn a_started_cart_shows_its_store_and_its_wait_and_is_erased_only_once_it_is_over() {
    let shop = Shop::open(Duration::from_hours(2)).await;
    shop.fake.use_payment_pages(true);
    let checkout = shop.payments().checkout(&shop.client, "cart");
    assert!(matches!(checkout.pay(&input(), &test_data::payment()).await, Ok(Outcome::Started(_))));

    let (code, cart) = shop.json(&["cart", "cart", "--patience", "180"]);
    assert_eq!((code, &cart["state"]), (0, &json!("started")));
    assert_eq!(cart["secondsInState"].as_u64().unwrap() / 3600, 2);
    let status = shop.journal.cart_status("cart").await.unwrap().unwrap();
    assert!(shop.run(&["list"]).1.contains(status.store_key_fingerprint().unwrap()));

    assert_eq!(shop.run(&["erase", "cart"]).0, 3);
    assert_eq!(shop.run(&["mark-not-paid", "cart"]).0, 0);
    shop.fake.advance_clock(Duration::from_hours(3));
    shop.events().await[0].acknowledge().await.unwrap();
    assert_eq!(shop.run(&["erase", "cart"]).0, 0);
    assert_eq!(shop.run(&["erase", "unknown"]).0, 3);
    shop.journal.close().await.unwrap();
    assert!(!String::from_utf8_lossy(&fs::read(&shop.path).unwrap()).contains("secret shopper"));
}

#[tokio::test]
async fn a_cart_that_recovery_has_left_for_an_hour_needs_a_person() {
    for (minutes_ago, code) in [(50, 0), (70, 1)] {
        let shop = Shop::open(Duration::from_mins(minutes_ago)).await;
        shop.fake.use_payment_pages(true);
        let checkout = shop.payments().checkout(&shop.client, "cart");
        assert!(matches!(
            checkout.pay(&input(), &test_data::payment()).await,
            Ok(Outcome::Started(_))
        ));
        let (exit, table) = shop.run(&["list"]);
        assert_eq!((exit, table.contains("recovery is overdue")), (code, code == 1));

        shop.fake.advance_clock(Duration::from_mins(minutes_ago));
        assert!(shop.events().await.is_empty());
        assert_eq!(shop.run(&["list"]).0, 0);
    }
}

#[tokio::test]
async fn an_order_leads_to_its_cart_with_the_state_of_each_order_and_the_note() {
    let shop = Shop::open(Duration::ZERO).await;
    shop.fake.use_payment_pages(true);
    let checkout = shop.journal.payments(shopeazy_fake::look_up).checkout(&shop.client, "cart");
    for _ in 0..3 {
        let Ok(Outcome::Started(started)) = checkout.pay(&input(), &test_data::payment()).await
        else {
            panic!()
        };
        assert!(matches!(checkout.abandon(started.id()).await, Ok(Outcome::Unpaid(_))));
    }
    shop.fake.complete_page("order_1");
    shop.fake.complete_page("order_2");
    shop.fake.pay_in_part("order_3");
    assert!(matches!(checkout.confirm().await, Ok(Outcome::Paid(_))));

    let (code, table) = shop.run(&["order", "order_2"]);
    assert!(code == 1 && table.contains("order_1 (paid), order_2 (paid), order_3 (flagged)"));
    assert!(table.contains("only a part of the total") && table.contains("to refund: order_2"));
    let (_, carts) = shop.json(&["order", "order_3"]);
    assert_eq!((&carts[0]["name"], &carts[0]["alsoPaid"]), (&json!("cart"), &json!(["order_2"])));
    assert_eq!(shop.run(&["order", "order_4"]).0, 3);
}

#[test]
fn only_migrate_changes_an_old_journal() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("old.db");
    let old = "CREATE TABLE shopeazy_journal_schema (version BIGINT NOT NULL);
               INSERT INTO shopeazy_journal_schema VALUES (1);
               CREATE TABLE shopeazy_journal_entries (name TEXT NOT NULL PRIMARY KEY, revision BIGINT,
                   operation TEXT, first_sent BIGINT, finished BIGINT, details TEXT)";
    rusqlite::Connection::open(&path).unwrap().execute_batch(old).unwrap();

    let (code, text) = run(tool(&path).arg("list"));
    assert!(code == 4 && text.contains("shopeazy-journal migrate"));
    assert_eq!(run(tool(&path).arg("migrate")).0, 0);
    assert_eq!(run(tool(&path).arg("list")), (0, "Nothing is open.\n".into()));
}

#[tokio::test]
async fn damaged_records_are_listed() {
    let shop = Shop::open(Duration::ZERO).await;
    shop.leave_cart_in_doubt("cart").await;
    shop.leave_action_in_doubt("action").await;
    shop.sql("UPDATE shopeazy_journal_v3_carts SET details = 'secret'");
    shop.sql("UPDATE shopeazy_journal_v3_entries SET details = 'secret'");
    let (code, list) = shop.json(&["list"]);
    assert_eq!((code, &list[0]["name"], &list[1]["name"]), (1, &json!("cart"), &json!("action")));
}

#[tokio::test]
async fn a_name_cannot_control_the_terminal() {
    let (shop, name) = (Shop::open(Duration::ZERO).await, "a\u{1b}[2J\n\u{9b}\u{202e}é🛒");
    shop.leave_cart_in_doubt(name).await;
    assert!(shop.run(&["list"]).1.contains(r"a\u{1b}[2J\n\u{9b}\u{202e}é🛒"));
    assert_eq!(shop.json(&["cart", name]).1["name"], name);
    assert_eq!(shop.run(&[name]).0, 2);
}

#[tokio::test]
async fn a_closed_pipe_keeps_the_exit_code() {
    let shop = Shop::open(Duration::from_hours(2)).await;
    shop.leave_cart_in_doubt("cart").await;
    for (argument, code) in [("list", 1), ("--help", 0), ("nonsense", 2)] {
        let (_, pipe) = std::io::pipe().unwrap();
        let mut command = tool(&shop.path);
        let status = command.arg(argument).stdout(pipe.try_clone().unwrap()).stderr(pipe).status();
        assert_eq!(status.unwrap().code(), Some(code));
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_path_is_taken_as_it_is_and_left_as_one_file() {
    let (shop, folder) = (Shop::open(Duration::ZERO).await, TempDir::new().unwrap());
    shop.journal.close().await.unwrap();
    let names = ["a?mode=ro", "100%41.db", "a#b c", ":memory:", "file:x"];
    for name in names {
        fs::copy(&shop.path, folder.path().join(name)).unwrap();
        assert_eq!(run(tool("unused").current_dir(&folder).args(["-j", name, "list"])).0, 0);
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), names.len());
    assert_eq!(run(tool(format!("sqlite://{}", shop.path.display())).arg("list")).0, 0);
}

#[test]
fn where_there_is_no_journal_none_is_made() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("empty.db"), "").unwrap();
    for name in ["missing.db", "empty.db", "host=db password=secret"] {
        let (code, text) = run(tool(name).current_dir(&folder).arg("list"));
        assert!(code == 4 && text.contains("no journal"));
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    assert_eq!(fs::read(folder.path().join("empty.db")).unwrap(), b"");
}

#[test]
fn a_mistake_is_a_usage_error_that_shows_no_password() {
    let url = "mysql://shop:secret@127.0.0.1/shop";
    for arguments in [&[][..], &["list"], &[url, "list"], &["list", url], &["list", "-j", url]] {
        assert_eq!(run(tool("").args(arguments)).0, 2);
    }
    let (code, help) = run(tool(url).arg("--help"));
    assert!(code == 0 && help.contains("Examples:") && help.contains("Exit codes:"));
}
