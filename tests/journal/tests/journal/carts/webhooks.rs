//! `confirm_order` and `carts_of_order`.

use super::*;

on_both_databases! {
    async fn a_transfer_whose_webhook_meets_a_failed_lookup_is_found_within_a_minute(rig: Rig) {
        let till = Till::with_pages(rig).await;
        assert_eq!(till.tap(1, EMPTY).await, "declined");
        till.start(2, "card").await;
        till.fake.pay_by_transfer("order_1");
        till.set_lookups_down(true);
        assert_eq!(till.webhook("order_1").await, "pending");
        till.set_lookups_down(false);
        assert_eq!((till.after(MINUTE).await, till.charges()), (vec!["paid order_1 x1".into()], vec!["order_1 transfer".into()]));
    }

    async fn so_is_an_old_page_and_one_whose_webhook_is_ahead_of_the_lookup(rig: Rig) {
        let till = Till::with_pages(rig).await;
        for cart in ["down", "early"] {
            till.named(cart).pay(&basket(1), &with(cart)).await.map(drop).unwrap();
        }
        assert!(till.after(HOUR * 3).await.is_empty());
        till.fake.lag_lookups(SECOND * 30);
        till.fake.complete_page("order_1");
        till.fake.complete_page("order_2");
        assert_eq!(till.webhook("order_2").await, "started order_2 x1");
        till.set_lookups_down(true);
        assert_eq!(till.webhook("order_1").await, "pending");
        till.set_lookups_down(false);
        assert_eq!(till.after(MINUTE + SECOND).await, ["paid order_1 x1", "paid order_2 x1"]);
    }

    async fn a_payment_that_a_webhook_finds_is_an_event_at_once(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.start(1, "a").await;
        till.fake.complete_page("order_1");
        assert_eq!(till.webhook("order_1").await, "paid order_1 x1");
        assert_eq!(till.after(Duration::ZERO).await, ["paid order_1 x1"]);
        assert!(till.journal.open_carts().await.unwrap().is_empty());
    }

    async fn an_unknown_or_malformed_id_finds_no_cart_and_sends_nothing(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.start(1, "a").await;
        let (requests, commits) = (till.fake.requests().len(), till.journal.__commits());
        for id in ["order_2", "", "\0", "order_%", "' OR 1 = 1 --", "ORDER_1", &"x".repeat(100_000)] {
            assert_eq!(till.webhook(id).await, "no cart");
            assert!(till.journal.carts_of_order(id).await.unwrap().is_empty());
        }
        assert_eq!((till.fake.requests().len(), till.journal.__commits()), (requests, commits));
    }

    async fn two_stores_with_one_order_id_each_get_their_own_cart(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.fake.respond(route::CREATE_ORDER, |_, usual| usual.with_field("id", "1001"));
        let stores = ["a", "b"].map(|name| (name, till.shop.with_credentials(format!("sez_pub_{name}")).unwrap()));
        for (name, shop) in &stores {
            till.payments.checkout(shop, name).pay(&basket(1), &with("a")).await.map(drop).unwrap();
        }
        for (name, shop) in &stores {
            let outcome = till.payments.confirm_order(shop, "1001").await.unwrap();
            assert!(matches!(&outcome, Some(Outcome::Started(it)) if it.cart() == *name), "{outcome:?}");
        }
        assert_eq!(till.journal.carts_of_order("1001").await.unwrap(), ["a", "b"]);
    }
}
