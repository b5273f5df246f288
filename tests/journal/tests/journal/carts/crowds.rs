//! Many taps, carts and events. These count requests and commits, and never time.

use futures_util::future::{join_all, try_join_all};

use super::*;

impl Till {
    /// Leaves each of these carts charged, and started, since no lookup has seen that.
    async fn charge_unseen(&self, carts: impl Iterator<Item = String>) {
        self.set_lookups_down(true);
        let (input, card) = (basket(1), with("good"));
        try_join_all(carts.map(|cart| self.named(&cart).pay(&input, &card))).await.unwrap();
        self.set_lookups_down(false);
    }
}

on_both_databases! {
    async fn many_taps_with_many_cards_and_edits_pay_once(rig: Rig) {
        let till = Till::at(rig).await;
        let tap = async |tap: u8| till.tap(tap % 3 + 1, &(tap % 5).to_string()).await;
        let outcomes = join_all((0..250).map(tap)).await;
        assert!(outcomes.iter().all(|it| it.starts_with("paid") && it.contains("order_1 ")), "{outcomes:?}");
        assert_eq!((till.fake.requests().len(), till.charges().len()), (3, 1));
        assert!(till.journal.__commits() <= 6, "{}", till.journal.__commits());
    }

    async fn three_replicas_look_each_cart_up_once_and_a_shopper_does_not_wait_for_them(rig: Rig) {
        let till = Till::at(rig).await;
        till.charge_unseen((0..45).map(|cart| cart.to_string())).await;
        let before = till.fake.requests().len();
        till.fake.advance_clock(MINUTE);
        let replicas = (0..3).map(async |_| {
            let journal = Journal::builder(&till.database.url).clock(till.fake.clock()).open().await?;
            journal.payments(shopeazy_fake::look_up).recovery(&till.shop).pass().await
        });
        let (events, live) = tokio::join!(try_join_all(replicas), till.tap(1, "live"));
        let of_the_backlog = events.unwrap().concat().iter().filter(|event| event.cart() != CART).count();
        assert_eq!((of_the_backlog, live), (45, "paid order_46 x1".into()));
        assert_eq!((till.fake.requests().len() - before, till.charges().len()), (45 + 3, 46));
    }

    async fn a_backlog_is_looked_up_at_its_pace(rig: Rig) {
        let till = Till::at(rig).await;
        till.charge_unseen((0..120).map(|cart| cart.to_string())).await;
        let (before, began) = (till.fake.requests().len(), std::time::Instant::now());
        till.fake.advance_clock(MINUTE);
        let mut recovery = till.payments.clone().lookups_per_second(1).recovery(&till.shop);
        for _ in 0..51 {
            let _ = recovery.next().await;
        }
        // A slow machine only raises the allowance.
        let lookups = (till.fake.requests().len() - before) as u64;
        assert!(lookups <= 51 + began.elapsed().as_secs(), "{lookups}");
    }

    async fn a_handler_that_is_stuck_on_old_events_holds_up_no_lookup(rig: Rig) {
        let till = Till::at(rig).await;
        let (input, card) = (basket(1), with("good"));
        try_join_all((0..150).map(|cart| till.named(&format!("old {cart}")).pay(&input, &card))).await.unwrap();
        till.charge_unseen((0..20).map(|cart| format!("new {cart}"))).await;
        till.fake.advance_clock(A_QUIET_WHILE);

        let mut recovery = till.payments.recovery(&till.shop);
        let in_the_handler = recovery.next().await;
        while till.journal.open_carts().await.unwrap().iter().any(|it| it.state() != Stage::Paid) {
            tokio::time::sleep(A_WHILE / 10).await;
        }
        let mut unseen = std::collections::BTreeSet::from_iter((0..20).map(|cart| format!("new {cart}")));
        unseen.remove(in_the_handler.cart());
        while !unseen.is_empty() {
            unseen.remove(recovery.next().await.cart());
        }
        assert_eq!(till.charges().len(), 170);
    }
}
