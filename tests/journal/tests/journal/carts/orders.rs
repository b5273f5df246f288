//! Which order a payment is for.

use shopeazy_journal::MAX_ORDERS_PER_CART;

use super::*;

on_both_databases! {
    async fn an_order_that_was_paid_by_transfer_is_not_charged(rig: Rig) {
        let till = Till::at(rig).await;
        assert_eq!(till.tap(1, EMPTY).await, "declined");
        till.fake.pay_by_transfer("order_1");
        till.fake.advance_clock(HOUR * 25);
        assert_eq!((till.tap(1, "good").await, till.charges()), ("paid order_1 x1".into(), vec!["order_1 transfer".into()]));
    }

    async fn a_good_card_pays_a_new_order_once_the_server_has_cancelled_one(rig: Rig) {
        let till = Till::at(rig).await;
        // This lookup cannot see a cancellation, so only the refusal tells of it.
        let blind = till.journal.payments(|lookup| async {
            shopeazy_fake::look_up(lookup).await.map(|it| if it == Standing::Failed { Standing::NotYet } else { it })
        });
        for (payments, is_blind) in [(&till.payments, false), (&blind, true)] {
            for status in [404, 409, 410, 422] {
                let cart = payments.checkout(&till.shop, format!("{status} {is_blind}"));
                let tap = async |card| cart.pay(&basket(1), &with(card)).await;
                assert_eq!(shown(&tap(EMPTY).await.unwrap()), "declined");
                let cancelled = till.fake.ledger().orders.pop().unwrap().id;
                till.fake.cancel_order(&cancelled, StatusCode::from_u16(status).unwrap());
                if is_blind && status == 422 {
                    assert_eq!(shown(&tap("good").await.unwrap()), "declined");
                }
                assert_ne!(paid(tap("good").await).order().id, cancelled);
            }
        }
        assert_eq!(till.charges().len(), 8);
    }

    async fn an_old_order_is_placed_anew_so_that_its_price_is_fresh(rig: Rig) {
        let till = Till::at(rig).await;
        till.tap(1, EMPTY).await;
        till.fake.advance_clock(HOUR * 20);
        assert_eq!((till.tap(1, "good").await, till.charges()), ("paid order_2 x1".into(), vec!["order_2 good".into()]));
    }

    async fn so_is_one_whose_response_was_lost(rig: Rig) {
        let till = Till::at(rig).await;
        till.fake.inject(Fault::LoseAnswer);
        let outcome = till.cart().retry(&quick().max_attempts(1)).pay(&basket(1), &with("good")).await;
        assert_eq!(shown(&outcome.unwrap()), "unpaid");
        till.fake.advance_clock(HOUR * 20);
        assert_eq!((till.tap(1, "good").await, till.charges()), ("paid order_2 x1".into(), vec!["order_2 good".into()]));
    }

    async fn the_same_lines_in_another_order_are_the_same_input(rig: Rig) {
        let till = Till::at(rig).await;
        let tap = async |items: [&str; 2], card| {
            let input = test_data::order_of("Sipho", items.map(|it| (it, 1)));
            shown(&till.cart().pay(&input, &with(card)).await.unwrap())
        };
        assert_eq!(tap(["tea", "cup"], EMPTY).await, "declined");
        assert_eq!([tap(["cup", "tea"], "good").await, tap(["tea", "cup"], "spare").await], ["paid order_1 x1"; 2]);
        assert_eq!((till.fake.ledger().orders.len(), till.charges()), (1, vec!["order_1 good".into()]));
    }

    async fn an_order_of_another_shape_names_read_order_which_gets_past_it(rig: Rig) {
        let till = Till::at(rig).await;
        till.fake.respond(route::CREATE_ORDER, |request, usual| match request.json()["lines"][0]["quantity"].as_u64() {
            Some(1) => Reply::new(usual.status, json!({ "order": usual.body })),
            _ => usual.with_field("id", 2),
        });
        let reading = till.payments.clone().read_order(|mut json| match json["id"].as_u64() {
            Some(number) => json!({ "id": format!("order_{number}"), "accessToken": json["accessToken"] }),
            None => json["order"].take(),
        });
        for quantity in [1, 2] {
            let (cart, input, card) = (quantity.to_string(), basket(quantity), with("good"));
            let error = till.named(&cart).pay(&input, &card).await.unwrap_err();
            assert!(error.to_string().contains("read_order") && !error.may_have_applied(), "{error}");
            paid(reading.checkout(&till.shop, &cart).pay(&input, &card).await);
        }
        assert_eq!(till.charges(), ["order_1 good", "order_2 good"]);
    }

    async fn a_cart_at_its_limit_of_orders_never_places_another(rig: Rig) {
        let till = Till::at(rig).await;
        for quantity in (1..).take(MAX_ORDERS_PER_CART) {
            till.tap(quantity, EMPTY).await;
        }
        let error = till.try_tap(99, "good").await.unwrap_err();
        assert_eq!((error.conflict(), error.may_have_applied()), (Some(Conflict::TooManyOrders), false));
        assert_eq!([till.fake.ledger().orders.len(), till.sent().len()], [MAX_ORDERS_PER_CART; 2]);
        assert_eq!(till.tap(1, EMPTY).await, "declined");
        till.fake.advance_clock(DAY * 30);
        assert_eq!(till.try_tap(99, "good").await.unwrap_err().conflict(), Some(Conflict::TooManyOrders));
        assert_eq!((till.fake.ledger().orders.len(), till.charges().len()), (MAX_ORDERS_PER_CART, 0));
    }

    async fn a_lost_response_places_one_order_and_an_edit_fetches_it_first(rig: Rig) {
        let till = Till::at(rig).await;
        till.fake.inject_at(route::CREATE_ORDER, Fault::LoseAnswer);
        assert_eq!(shown(&till.named("retried").pay(&basket(1), &with("a")).await.unwrap()), "paid order_1 x1");

        till.fake.inject_at(route::CREATE_ORDER, Fault::LoseAnswer);
        let once = till.cart().retry(&quick().max_attempts(1));
        assert_eq!(shown(&once.pay(&basket(1), &with("b")).await.unwrap()), "unpaid");
        assert_eq!(till.tap(2, "b").await, "paid order_3 x2");
        assert_eq!(till.journal.carts_of_order("order_2").await.unwrap(), [CART]);
        assert_eq!((till.fake.ledger().orders.len(), till.charges()), (3, vec!["order_1 a".into(), "order_3 b".into()]));
    }

    async fn an_order_of_zero_is_paid_though_its_payment_is_refused(rig: Rig) {
        let till = Till::at(rig).await;
        till.fake.respond(route::READ_ORDER, |_, usual| usual.with_field("status", "paid"));
        for (number, status) in [(1, StatusCode::BAD_REQUEST), (2, StatusCode::UNPROCESSABLE_ENTITY)] {
            till.fake.refuse(route::PAY_ORDER, status, "nothing_to_pay", "");
            let outcome = till.named(status.as_str()).pay(&basket(1), &with("a")).await.unwrap();
            assert_eq!(shown(&outcome), format!("paid order_{number} x1"));
        }
        assert_eq!((till.after(Duration::ZERO).await.len(), till.charges().len()), (2, 0));
    }

    async fn approve_stops_the_payment_of_an_order_with_another_total(rig: Rig) {
        let till = Till::at(rig).await;
        till.fake.respond(route::CREATE_ORDER, |_, usual| usual.with_field("total", 120));
        let pay_up_to = async |shown_total: u64| {
            let cart = till.cart().approve(move |order| order.field("total") == Some(json!(shown_total)));
            cart.pay(&basket(1), &with("a")).await
        };
        let error = pay_up_to(100).await.unwrap_err();
        assert_eq!((error.conflict(), error.may_have_applied(), till.sent().len()), (Some(Conflict::NotApproved), false, 0));
        paid(pay_up_to(120).await);
        assert_eq!((till.fake.ledger().orders.len(), till.charges()), (1, vec!["order_1 a".into()]));
    }
}
