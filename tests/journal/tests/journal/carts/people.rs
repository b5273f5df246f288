//! Reviews, marks, a new store key, and pruning.

use shopeazy_journal::{Reason, Stage};

use super::*;

on_both_databases! {
    async fn a_cart_that_was_just_marked_goes_to_its_own_store(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_after_the_money_is_taken("first").await;
        till.fake.advance_clock(HOUR * 24);
        till.later().await[0].acknowledge().await.unwrap();
        till.journal.mark_paid(CART, "order_1").await.unwrap();
        let other = till.shop.with_credentials("sez_pub_other").unwrap();
        let others = reported(&till.journal.recovery(&other).pass().await.unwrap());
        let own = reported(&till.journal.recovery(&till.shop).pass().await.unwrap());
        assert_eq!((others, own), (vec![], vec!["paid order_1 x1".into()]));
    }

    async fn an_outage_that_outlasts_the_key_needs_a_person(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_after_the_money_is_taken("first").await;
        till.not_sent(till.journal.mark_not_paid(CART), "may still be running").await;
        till.fake.set_outage(true);
        assert!(till.later().await.is_empty());
        let status = till.journal.cart_status(CART).await.unwrap().unwrap();
        assert_eq!((status.state(), status.http_status().unwrap().as_u16()), (Stage::InDoubt, 503));
        assert!(status.request_id().is_some() && status.age() >= A_QUIET_WHILE);

        till.fake.advance_clock(HOUR * 24);
        till.fake.set_outage(false);
        let events = till.later().await;
        assert_eq!(reported(&events), ["review KeyExpired"]);
        events[0].acknowledge().await.unwrap();
        let open = till.journal.open_carts().await.unwrap();
        assert_eq!((open[0].reason(), open[0].order_ids()), (Some(Reason::KeyExpired), &["order_1".to_owned()][..]));
        assert_eq!(shown(&till.tap(1, "second").await), "pending");

        till.not_sent(till.journal.mark_paid(CART, "order_9"), "not one of").await;
        till.not_sent(till.journal.mark_paid("cart-9", "order_1"), "no cart").await;
        till.journal.mark_paid(CART, "order_1").await.unwrap();
        assert_eq!(reported(&till.journal.recovery(&till.shop).pass().await.unwrap()), ["paid order_1 x1"]);
        assert!(paid(till.tap(1, "second").await).payment().is_none());
        till.not_sent(till.journal.mark_not_paid(CART), "already paid").await;
        assert_eq!(till.charges(), ["order_1 first"]);
    }

    async fn a_wrong_mark_of_not_paid_keeps_the_key(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_after_the_money_is_taken("first").await;
        till.fake.advance_clock(A_QUIET_WHILE);
        till.journal.mark_not_paid(CART).await.unwrap();
        assert_eq!(reported(&till.later().await), ["not paid"]);
        assert_eq!(shown(&till.tap(1, "second").await), "pending");
        assert_eq!(till.charges(), ["order_1 first"]);
    }

    async fn a_new_store_key_inherits_what_is_settled(rig: Rig) {
        let till = Till::at(rig).await;
        let (new, input, card) = (till.shop.with_credentials("sez_pub_new").unwrap(), basket(1), with("second"));
        let pay_anew = async |cart| shown(&till.journal.checkout(&new, cart).pay(&input, &card).await.unwrap());
        till.kill_after_the_money_is_taken("first").await;
        paid(till.journal.checkout(&till.shop, "paid").pay(&input, &with("good")).await.unwrap()).acknowledge().await.unwrap();
        till.order_as("an action").await.unwrap();
        assert_eq!(pay_anew("paid").await, "pending");

        assert_eq!(till.journal.inherit(&new, &till.shop).await.unwrap(), 3);
        assert_eq!(till.journal.prune(HOUR * 24).await.unwrap(), 0, "what is passed on keeps its age");
        assert!(till.journal.once("an action", new.orders().create(&input)).await.unwrap().replayed());
        assert_eq!([pay_anew("paid").await, pay_anew(CART).await], ["paid order_2 x1", "pending"]);
        assert!(till.later_for(&new).await.is_empty());
        assert_eq!(reported(&till.later().await), ["paid order_1 x1"]);
        assert_eq!((pay_anew(CART).await, till.charges().len()), ("paid order_1 x1".into(), 2));
    }

    async fn an_unpaid_cart_starts_again_under_a_new_store_key(rig: Rig) {
        let till = Till::at(rig).await;
        let _ = till.tap(1, EMPTY).await;
        let new = till.shop.with_credentials("sez_pub_new").unwrap();
        let outcome = till.journal.checkout(&new, CART).pay(&basket(1), &with("good")).await.unwrap();
        assert_eq!(shown(&outcome), "paid order_2 x1");
    }

    async fn prune_takes_a_cart_whole_and_only_once_it_is_acknowledged(rig: Rig) {
        let till = Till::at(rig).await;
        let payment = paid(till.tap(1, "first").await);
        till.fake.advance_clock(HOUR * 25);
        assert_eq!(till.journal.prune(HOUR * 24).await.unwrap(), 0);
        payment.acknowledge().await.unwrap();
        assert_eq!(till.journal.prune(HOUR * 24).await.unwrap(), 1);
        assert_eq!(till.database.carts().await + &till.database.details().await, "");
    }

    async fn a_cart_that_cannot_be_read_is_listed_and_sends_nothing(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_before_it_arrives("first").await;
        till.database.run(r#"UPDATE shopeazy_journal_carts SET details = '{"version":2}'"#).await;
        assert!(matches!(till.tap(1, "second").await, Outcome::Pending(error) if error.to_string().contains("upgrade")));
        assert_eq!(till.journal.open_carts().await.unwrap()[0].reason(), Some(Reason::Unreadable));
        assert_eq!(till.sent().len(), 1);
    }

    async fn an_action_that_is_marked_as_done_is_never_sent_again(rig: Rig) {
        let till = Till::at(rig).await;
        till.fake.inject(Fault::FailAfterWork(StatusCode::BAD_GATEWAY));
        till.order().await.unwrap_err();
        let status = till.journal.status(ORDER).await.unwrap().unwrap();
        assert_eq!((status.state(), status.http_status()), (Stage::InDoubt, Some(StatusCode::BAD_GATEWAY)));
        till.not_sent(till.journal.mark_done("a typo"), "no action").await;
        till.journal.mark_done(ORDER).await.unwrap();
        assert!(till.not_sent(till.order(), "marked as done").await.conflict().is_some());
        till.not_sent(till.journal.finish(&till.shop, ORDER, &quick()), "marked as done").await;
        assert_eq!(till.journal.status(ORDER).await.unwrap().unwrap().state(), Stage::Done);
    }
}
