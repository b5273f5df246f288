//! Debits, transfers and parts of the total.

use super::*;

on_both_databases! {
    async fn a_debit_that_takes_three_days_stops_any_other_payment_and_is_then_paid(rig: Rig) {
        let till = Till::with_pages(rig).await;
        let started = till.start(1, "debit").await;
        till.fake.leave_processing("order_1");
        for _ in 0..3 {
            assert!(till.after(DAY).await.is_empty());
            let told = [till.confirm().await, till.abandon(started.id()).await, till.tap(2, "card").await];
            assert_eq!(told, ["processing order_1 x1"; 3]);
        }
        assert_eq!(till.journal.cart_status(CART).await.unwrap().unwrap().state(), Stage::Processing);
        till.fake.complete_page("order_1");
        assert_eq!(till.after(HOUR).await, ["paid order_1 x1"]);
        assert_eq!((till.sent().len(), till.charges()), (1, vec!["order_1 debit".into()]));
    }

    async fn a_debit_that_bounces_makes_way_for_another_payment(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.start(1, "debit").await;
        till.fake.leave_processing("order_1");
        till.after(DAY * 2).await;
        till.fake.fail_page("order_1");
        assert_eq!([till.confirm().await, till.tap(1, "card").await], ["declined", "started order_2 x1"]);
        till.fake.complete_page("order_2");
        assert_eq!((till.confirm().await, till.charges()), ("paid order_2 x1".into(), vec!["order_2 card".into()]));
    }

    async fn a_debit_on_an_old_page_gives_up_the_new_one_and_needs_review_after_14_days(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.abandon(till.start(1, "debit").await.id()).await;
        till.start(2, "card").await;
        till.fake.leave_processing("order_1");
        assert_eq!(till.confirm().await, "processing order_1 x1");
        let status = till.journal.cart_status(CART).await.unwrap().unwrap();
        assert_eq!(Vec::from_iter(status.orders()), [("order_1", "processing"), ("order_2", "given up")]);

        assert!(till.after(DAY * 13).await.is_empty());
        assert_eq!(till.after(DAY + HOUR).await, ["review StillProcessing"]);
        till.fake.complete_page("order_1");
        assert_eq!((till.after(HOUR).await, till.charges().len()), (vec!["paid order_1 x1".into()], 1));
    }

    async fn a_part_of_the_total_needs_review_at_once_with_the_lookups_note(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.start(1, "a").await;
        till.fake.pay_in_part("order_1");
        let events = till.events_after(MINUTE).await;
        let [Event::NeedsReview(review)] = &events[..] else { panic!("{events:?}") };
        assert_eq!((review.reason(), review.note()), (Reason::Flagged, Some("only a part of the total was paid")));
        assert_eq!([till.confirm().await, till.tap(1, "b").await], ["review Flagged"; 2]);

        // Staff refund the part. The lookup still flags the order, and no longer counts.
        till.journal.mark_not_paid(CART).await.unwrap();
        assert_eq!([till.confirm().await, till.tap(1, "b").await], ["unpaid", "started order_2 x1"]);
        assert_eq!(till.charges(), NO_MONEY);
    }

    async fn a_note_is_cut_to_500_bytes_and_shown_as_text(rig: Rig) {
        let till = Till::with_pages(rig).await;
        let note = format!("\0\n\u{1b}{}", "é".repeat(1_000_000));
        let payments = till.journal.payments(move |_| std::future::ready(Ok::<_, String>(Standing::NeedsReview(note.clone()))));
        let outcome = payments.checkout(&till.shop, CART).pay(&basket(1), &with("a")).await;
        let Ok(Outcome::NeedsReview(review)) = outcome else { panic!("{outcome:?}") };
        assert_eq!(review.note().map(str::len), Some(499));
        assert!(!review.to_string().contains(char::is_control), "{review}");
    }

    async fn a_transfer_on_the_third_day_is_reported_with_no_webhook(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.start(1, "transfer").await;
        till.named("twice").pay(&basket(1), &with("transfer")).await.map(drop).unwrap();
        assert_eq!(till.after(DAY + HOUR).await, ["not paid"; 2]);
        till.fake.use_payment_pages(false);
        paid(till.named("twice").pay(&basket(1), &with("card")).await).acknowledge().await.unwrap();
        assert!(till.after(DAY).await.is_empty());

        till.fake.pay_by_transfer("order_1");
        till.fake.pay_by_transfer("order_2");
        assert_eq!(till.after(DAY * 3).await, ["paid order_1 x1", "review PaidTwice"]);
    }

    async fn a_transfer_after_a_decline_is_not_charged_again_after_one_failed_lookup(rig: Rig) {
        let till = Till::at(rig).await;
        assert_eq!(till.tap(1, EMPTY).await, "declined");
        till.fake.pay_by_transfer("order_1");
        till.fake.inject_at(route::READ_ORDER, Fault::Reject(StatusCode::BAD_GATEWAY));
        assert_eq!((till.tap(1, "good").await, till.charges()), ("paid order_1 x1".into(), vec!["order_1 transfer".into()]));
    }
}
