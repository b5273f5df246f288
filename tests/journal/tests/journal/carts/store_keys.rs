//! Several stores, and a store key that is replaced.

use super::*;

impl Till {
    fn under(&self, store_key: &str) -> Client {
        self.shop.with_credentials(format!("sez_pub_{store_key}")).unwrap()
    }

    async fn tap_anew(&self, cart: &str) -> String {
        let checkout = self.payments.checkout(&self.under("new"), cart).retry(&quick());
        shown(&checkout.pay(&basket(1), &with("second")).await.unwrap())
    }
}

on_both_databases! {
    async fn a_new_store_key_inherits_every_cart_and_sends_nothing_beside_one_in_doubt(rig: Rig) {
        let (till, input) = (Till::at(rig).await, basket(1));
        till.kill_before_it_arrives("first").await;
        paid(till.named("paid").pay(&input, &with("good")).await).acknowledge().await.unwrap();
        till.order_as("an action").await.unwrap();
        assert_eq!([till.tap_anew("paid").await, till.tap_anew(CART).await], ["pending"; 2]);

        let new = till.under("new");
        assert_eq!(till.journal.inherit(&new, &till.shop).await.unwrap(), 3);
        assert_eq!(till.journal.prune(HOUR * 24).await.unwrap(), 0, "what is passed on keeps its age");
        assert!(till.journal.once("an action", new.orders().create(&input)).await.unwrap().replayed());
        assert_eq!([till.tap_anew("paid").await, till.tap_anew(CART).await], ["paid order_2 x1", "pending"]);
        assert!(till.later().await.is_empty());
        assert_eq!(till.tap_anew(CART).await, "paid order_4 x1");
        assert_eq!(till.charges(), ["order_2 good", "order_4 second"]);
    }

    async fn a_cart_that_is_passed_on_during_a_call_under_the_old_key_pays_once(rig: Rig) {
        let till = Till::at(rig).await;
        till.fake.inject_at(route::CREATE_ORDER, Fault::Slow(A_WHILE * 2));
        till.fake.inject_at(route::PAY_ORDER, Fault::LoseRequest);
        let rotate = async {
            till.has_had_requests(1).await;
            assert_eq!(till.journal.inherit(&till.under("new"), &till.shop).await.unwrap(), 1);
        };
        let (input, card) = (basket(1), with("first"));
        let old = till.cart().retry(&quick().max_attempts(1)).pay(&input, &card);
        assert!(matches!(tokio::join!(old, rotate).0, Ok(Outcome::Pending(_))));
        let held = till.fake.requests().into_iter().find(|it| it.path.ends_with("/pay")).unwrap();

        let _ = till.payments.checkout(&till.under("new"), CART).retry(&quick()).pay(&basket(2), &with("second")).await;
        // The old key's payment was only late.
        let order = held.path.split('/').nth_back(1).unwrap();
        till.shop.orders().pay(order, &card).idempotency_key(held.key().unwrap().to_owned()).await.unwrap();
        assert_eq!(till.charges(), [format!("{order} first")]);
    }

    async fn a_review_for_another_store_key_goes_once_the_cart_is_passed_on(rig: Rig) {
        let till = Till::at(rig).await;
        let payment = paid(till.try_tap(1, "good").await);
        let new = till.under("new");
        till.fake.advance_clock(DAY * 2);
        assert_eq!(reported(&till.payments.recovery(&new).pass().await.unwrap()), ["review OtherStore"]);
        payment.acknowledge().await.unwrap();
        till.journal.inherit(&new, &till.shop).await.unwrap();
        till.fake.advance_clock(HOUR);
        assert!(till.payments.recovery(&new).pass().await.unwrap().is_empty());
        assert!(till.journal.open_carts().await.unwrap().is_empty());
    }

    async fn an_unpaid_cart_starts_again_under_a_new_store_key(rig: Rig) {
        let till = Till::at(rig).await;
        till.tap(1, EMPTY).await;
        assert_eq!((till.tap_anew(CART).await, till.charges()), ("paid order_2 x1".into(), vec!["order_2 second".into()]));
    }

    async fn inherit_changes_each_row_once_and_shares_its_commits(rig: Rig) {
        futures_util::future::try_join_all((0..600).map(|name| rig.order_as(name))).await.unwrap();
        let new = rig.shop.with_credentials("sez_pub_new").unwrap();
        for (passed_on, most_commits) in [(600, 300), (0, 0)] {
            let before = rig.journal.__commits();
            assert_eq!(rig.journal.inherit(&new, &rig.shop).await.unwrap(), passed_on);
            assert!(rig.journal.__commits() - before <= most_commits);
        }
    }

    async fn each_store_gets_its_own_carts_and_a_slow_one_holds_up_no_other(rig: Rig) {
        let till = Till::at(rig).await;
        till.set_lookups_down(true);
        for cart in ["a", "b", "c"] {
            let _ = till.payments.checkout(&till.under(cart), cart).pay(&basket(1), &with(cart)).await.unwrap();
        }
        till.set_lookups_down(false);
        assert!(till.later().await.is_empty());

        let c = till.under("c");
        let mut recovery = till.payments.recovery_by(move |cart: String| {
            let c = c.clone();
            async move {
                match &*cart {
                    "a" => std::future::pending().await,
                    "b" => Err("no such store"),
                    _ => Ok(c),
                }
            }
        });
        // Each of these is dropped midway.
        let event = loop {
            if let Ok(event) = tokio::time::timeout(Duration::from_micros(200), recovery.next()).await {
                break event;
            }
        };
        drop(recovery);
        assert_eq!((event.cart(), reported(std::slice::from_ref(&event))), ("c", vec!["paid order_3 x1".into()]));

        assert_eq!(till.after(HOUR * 25).await, ["review OtherStore"; 3]);
        assert!(till.later().await.is_empty());
        for (cart, event) in [("a", "paid order_1 x1"), ("c", "paid order_3 x1")] {
            assert_eq!(reported(&till.payments.recovery(&till.under(cart)).pass().await.unwrap()), [event]);
        }
    }
}
