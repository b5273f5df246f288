//! Recovery with a backlog, several replicas and several stores. These count lookups.

use std::sync::atomic::AtomicUsize;

use futures_util::future::try_join_all;
use storefront_client::Credentials;

use super::*;

impl Till {
    /// Leaves this many carts of a store started, each under a name that begins with `prefix`.
    async fn start_many(&self, shop: &Client, prefix: &str, count: usize) {
        let payments = self.journal.payments(|_| async { Ok::<_, String>(Standing::NotYet) });
        payments.checkout(shop, prefix).pay(&basket(1), &with("a")).await.map(drop).unwrap();
        self.copy_cart(prefix, count).await;
    }

    async fn copy_cart(&self, prefix: &str, count: usize) {
        self.database.run(format!(
            "WITH RECURSIVE n (i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < {count})
             INSERT INTO shopeazy_journal_v3_carts SELECT name || i, revision, state, due, finished, details
             FROM n, shopeazy_journal_v3_carts WHERE name = '{prefix}'"
        )).await;
    }
}

fn all_paid(journal: &Journal) -> Payments {
    journal.payments(|_| async { Ok::<_, String>(Standing::Paid) })
}

on_both_databases! {
    async fn each_replica_keeps_its_whole_rate(rig: Rig) {
        let till = Till::at(rig).await;
        till.start_many(&till.shop, "cart", 140).await;
        till.fake.advance_clock(MINUTE);
        let lookups = Arc::new(AtomicUsize::new(0));
        let replicas = (0..3).map(async |_| {
            let journal = Journal::builder(&till.database.url).clock(till.fake.clock()).open().await?;
            let lookups = Arc::clone(&lookups);
            let payments = journal.payments(move |_| {
                lookups.fetch_add(1, SeqCst);
                async { Ok::<_, String>(Standing::NotYet) }
            });
            Ok::<_, Error>(tokio::spawn(payments.lookups_per_second(1).recovery(&till.shop).run(async |_| Ok::<_, String>(()))))
        });
        let _running = try_join_all(replicas).await.unwrap();
        // Each may make its first 50 at once. At the rate of one replica, this would take 90 seconds.
        let all_are_made = async {
            while lookups.load(SeqCst) < 140 {
                tokio::time::sleep(A_WHILE / 30).await;
            }
        };
        tokio::time::timeout(MINUTE, all_are_made).await.unwrap();
        assert_eq!(lookups.load(SeqCst), 140);
    }

    async fn three_replicas_have_the_lookups_for_50_000_pages_a_day(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.start(1, "never paid").await;
        let (mut age, before) = (Duration::ZERO, till.lookups());
        while age < DAY * 15 {
            let step = (age / 8).max(SECOND * 8);
            till.after(step).await;
            age += step;
        }
        assert!(till.journal.open_carts().await.unwrap().is_empty());
        // Then no backlog forms, and each lookup is made when it is due.
        let lookups_a_day = 50_000 * (till.lookups() - before);
        assert!(lookups_a_day < 3 * 5 * 86_400, "{lookups_a_day}");
    }

    async fn one_stores_backlog_of_events_holds_up_no_other_store(rig: Rig) {
        let till = Till::at(rig).await;
        let busy = till.shop.with_credentials("sez_pub_busy").unwrap();
        paid(till.payments.checkout(&busy, "busy").pay(&basket(1), &with("a")).await);
        till.copy_cart("busy", 1_000).await;
        till.fake.advance_clock(MINUTE);
        let shop = till.shop.clone();
        let mut recovery = till.payments.recovery_by(move |cart: String| {
            std::future::ready(Ok::<_, String>(if cart.starts_with("busy") { busy.clone() } else { shop.clone() }))
        });
        recovery.next().await.acknowledge().await.unwrap();
        tokio::time::sleep(SECOND * 3).await;
        paid(till.named("on time").pay(&basket(1), &with("a")).await);
        tokio::time::sleep(SECOND * 3).await;
        let mut before_it = 0;
        loop {
            let event = recovery.next().await;
            if event.cart() == "on time" {
                break;
            }
            event.acknowledge().await.unwrap();
            before_it += 1;
        }
        assert!(before_it < 300, "{before_it}");
    }

    async fn more_carts_than_a_page_holds_are_each_listed_once(rig: Rig) {
        let till = Till::at(rig).await;
        till.start_many(&till.shop, "cart", 4_200).await;
        till.fake.advance_clock(MINUTE);
        assert_eq!(till.journal.open_carts().await.unwrap().len(), 4_200);
        let events = all_paid(&till.journal).lookups_per_second(u32::MAX).recovery(&till.shop).pass().await.unwrap();
        assert_eq!(events.len(), 4_200);
    }

    async fn a_store_whose_client_hangs_or_whose_backlog_is_long_holds_up_no_other(rig: Rig) {
        let till = Till::at(rig).await;
        let [hangs, busy] = ["hangs", "busy"].map(|name| till.shop.with_credentials(format!("sez_pub_{name}")).unwrap());
        till.start_many(&hangs, "hangs", 1_000).await;
        till.start_many(&busy, "busy", 1_000).await;
        till.fake.advance_clock(MINUTE);
        till.start_many(&till.shop, "on time", 2).await;
        till.fake.advance_clock(MINUTE);

        let shop = till.shop.clone();
        let mut recovery = all_paid(&till.journal).recovery_by(move |cart: String| {
            let client = if cart.starts_with("busy") { busy.clone() } else { shop.clone() };
            async move {
                if cart.starts_with("hangs") { std::future::pending().await } else { Ok::<_, String>(client) }
            }
        });
        let mut before_it = 0;
        while !recovery.next().await.cart().starts_with("on time") {
            before_it += 1;
        }
        // Behind the hung store's carts, it would come after 150 seconds of the busy one's.
        assert!(before_it < 300, "{before_it}");
    }

    async fn a_cart_whose_client_cannot_be_had_is_tried_ever_less_often(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.start(1, "a").await;
        till.fake.advance_clock(MINUTE);
        let tries = Arc::new(AtomicUsize::new(0));
        let counted = Arc::clone(&tries);
        let mut recovery = till.payments.recovery_by(move |_| {
            counted.fetch_add(1, SeqCst);
            async { Err::<Client, _>("no such store") }
        });
        for _ in 0..24 {
            assert!(tokio::time::timeout(A_WHILE / 12, recovery.next()).await.is_err());
            till.fake.advance_clock(SECOND * 5);
        }
        assert!((1..=4).contains(&tries.load(SeqCst)), "{tries:?}");
    }

    async fn a_store_keys_function_that_panics_once_stops_no_lookups(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.start(1, "a").await;
        till.fake.complete_page("order_1");
        let has_panicked = AtomicBool::new(false);
        let shop = till.shop.with_credentials(Credentials::from_fn("the store", move || {
            assert!(has_panicked.swap(true, SeqCst), "on purpose");
            async { Ok::<_, std::io::Error>("sez_pub_test") }
        })).unwrap();
        let mut recovery = till.payments.recovery(&shop);
        let event = loop {
            till.fake.advance_clock(MINUTE);
            if let Ok(event) = tokio::time::timeout(A_WHILE / 6, recovery.next()).await {
                break event;
            }
        };
        assert_eq!(reported(&[event]), ["paid order_1 x1"]);
    }

    async fn a_short_job_gets_the_events_that_are_ready_before_a_backlog_of_lookups(rig: Rig) {
        let till = Till::at(rig).await;
        till.start_many(&till.shop, "due", 200).await;
        till.fake.advance_clock(MINUTE);
        for cart in 0..5 {
            paid(till.named(&format!("ready {cart}")).pay(&basket(1), &with("a")).await);
        }
        let payments = till.journal.payments(|_| std::future::pending::<Result<Standing, String>>());
        let (table, mut rows) = tokio::sync::mpsc::unbounded_channel();
        let job = payments.recovery(&till.shop).run(move |event| std::future::ready(table.send(event)));
        let job = tokio::spawn(tokio::time::timeout(SECOND * 9, job));
        for _ in 0..5 {
            assert!(rows.recv().await.expect("the job has ended").cart().starts_with("ready"));
        }
        job.abort();
    }
}
