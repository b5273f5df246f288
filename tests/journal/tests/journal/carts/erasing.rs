//! `erase` and `prune`.

use super::*;

on_both_databases! {
    async fn a_paid_cart_that_is_pruned_or_erased_never_pays_again(rig: Rig) {
        let till = Till::at(rig).await;
        let tap = async |cart| till.named(cart).pay(&basket(1), &with("good")).await;
        let payments = [paid(tap("pruned").await), paid(tap("erased").await)];
        till.fake.advance_clock(HOUR * 25);
        assert_eq!(till.journal.prune(HOUR * 24).await.unwrap(), 0);
        till.not_sent(till.journal.erase("erased"), "not acknowledged").await;

        for payment in payments {
            payment.acknowledge().await.unwrap();
        }
        assert!(till.journal.erase("erased").await.unwrap() && !till.journal.erase("unknown").await.unwrap());
        for pruned in [1, 0] {
            till.fake.advance_clock(HOUR * 25);
            assert_eq!(till.journal.prune(HOUR * 24).await.unwrap(), pruned);
            for cart in ["pruned", "erased"] {
                assert_eq!(till.not_sent(tap(cart), "was paid").await.conflict(), Some(Conflict::AlreadyPaid));
            }
        }
        assert!(!till.database.carts().await.contains("Sipho"));
        assert_eq!(till.database.all_of("SELECT order_id FROM shopeazy_journal_v3_orders").await, "");
        assert_eq!((till.later().await.len(), till.charges().len()), (0, 2));
    }

    async fn after_erase_no_file_holds_the_customers_name(rig: Rig) {
        let till = Till::at(rig).await;
        till.tap(1, EMPTY).await;
        paid(till.try_tap(2, "good").await).acknowledge().await.unwrap();
        assert!(till.database.file().is_none() || till.database.files_hold("Sipho"));
        till.journal.erase(CART).await.unwrap();
        assert!(!till.database.files_hold("Sipho") && !till.database.carts().await.contains("Sipho"));
    }

    async fn erase_ends_the_watch_of_a_page_once_that_has_closed(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.abandon(till.start(1, "a").await.id()).await;
        assert_eq!(till.after(DAY).await, ["not paid"]);
        till.not_sent(till.journal.erase(CART), "still watched").await;
        till.later().await;
        assert!(till.journal.erase(CART).await.unwrap());
        assert!(till.journal.open_carts().await.unwrap().is_empty());
        assert_eq!(till.webhook("order_1").await, "no cart");
        assert_eq!(till.database.all_of("SELECT order_id FROM shopeazy_journal_v3_orders").await, "");
    }

    async fn an_unpaid_cart_is_kept_while_it_is_watched_and_can_pay_once_it_is_gone(rig: Rig) {
        let till = Till::with_pages(rig).await;
        for is_erased in [true, false] {
            till.kill_after_the_work("lost").await;
            assert_eq!(till.later().await, ["not paid"]);
            till.not_sent(till.journal.erase(CART), "still watched").await;
            if is_erased {
                // The server still has the keys of its order and of its page.
                till.journal.mark_not_paid(CART).await.unwrap();
                till.later().await;
                assert!(till.journal.erase(CART).await.unwrap());
            } else {
                till.after(DAY * 15).await;
                till.fake.advance_clock(HOUR * 25);
                assert_eq!(till.journal.prune(HOUR * 24).await.unwrap(), 1);
            }
        }
        assert_eq!((till.tap(1, "good").await, till.fake.pages().len()), ("started order_3 x1".into(), 3));
        assert_eq!(till.charges(), NO_MONEY);
    }
}
