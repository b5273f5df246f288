//! Taps, second cards and bad input.

use shopeazy_journal::MAX_NAME_BYTES;

use super::*;

on_both_databases! {
    async fn an_edit_after_a_decline_pays_for_the_new_order(rig: Rig) {
        let till = Till::at(rig).await;
        assert_eq!([till.confirm().await, till.tap(1, EMPTY).await], ["unpaid", "declined"]);
        let Ok(Outcome::Declined(error)) = till.try_confirm().await else { panic!() };
        assert_eq!((error.message(), till.after(MINUTE).await.len()), (Some("No funds"), 0));

        assert_eq!([till.tap(2, EMPTY).await, till.tap(1, EMPTY).await], ["declined"; 2]);
        assert_eq!([till.tap(2, "good").await, till.confirm().await], ["paid order_2 x2"; 2]);
        assert_eq!(till.tap(3, "spare").await, "paid earlier order_2 x2");
        assert_eq!((till.charges(), till.fake.ledger().orders.len()), (vec!["order_2 good".into()], 2));
    }

    async fn two_taps_that_overlap_share_the_decline_of_a_soft_card(rig: Rig) {
        let till = Till::at(rig).await;
        let replica = Journal::builder(&till.database.url).clock(till.fake.clock()).open().await.unwrap();
        let replica = replica.payments(shopeazy_fake::look_up);
        for (cart, slow) in [("at the order", route::CREATE_ORDER), ("at the payment", route::PAY_ORDER)] {
            till.fake.soft_card(cart);
            till.fake.inject_at(slow, Fault::Slow(A_WHILE * 2));
            let (input, card, before) = (basket(1), with(cart), till.fake.requests().len());
            let twin = async |payments: &Payments| {
                till.has_had_requests(before + if slow == route::PAY_ORDER { 2 } else { 1 }).await;
                payments.checkout(&till.shop, cart).pay(&input, &card).await
            };
            let taps: [_; 3] = tokio::join!(till.named(cart).pay(&input, &card), twin(&till.payments), twin(&replica)).into();
            assert_eq!(taps.map(|tap| shown(&tap.unwrap())), ["declined"; 3], "{cart}");
        }
        assert_eq!((till.sent().len(), till.later().await.len(), till.charges().len()), (2, 0, 0));
    }

    async fn err_is_for_a_cart_that_has_paid_nothing_and_a_call_that_will_not_help(rig: Rig) {
        let till = Till::at(rig).await;
        assert_eq!(till.try_tap(0, "good").await.unwrap_err().advice(), FixRequest);
        for (status, code) in [(StatusCode::UNPROCESSABLE_ENTITY, "validation_error"), (StatusCode::FORBIDDEN, "forbidden")] {
            till.fake.refuse(route::PAY_ORDER, status, code, "");
            let error = till.try_tap(1, "good").await.unwrap_err();
            assert_eq!((error.http_status(), error.may_have_applied()), (Some(status), false));
        }
        assert!(till.later().await.is_empty());

        till.kill_before_it_arrives("first").await;
        assert_eq!((till.tap(0, "good").await, till.charges().len()), ("pending".into(), 0));
    }

    async fn a_bad_name_id_or_input_sends_nothing(rig: Rig) {
        let till = Till::with_pages(rig).await;
        let (input, card) = (basket(1), with("good"));
        for (name, cause) in [("", "is empty"), ("a\0", "NUL"), (&"a".repeat(MAX_NAME_BYTES + 1), "limit of 512")] {
            let cart = till.named(name);
            assert!(!till.not_sent(cart.pay(&input, &card), cause).await.may_have_applied());
            till.not_sent(cart.confirm(), cause).await;
            till.not_sent(cart.abandon("1"), cause).await;
            till.not_sent(till.journal.erase(name), cause).await;
        }
        let mut unreadable = test_data::order();
        unreadable.lines[0] = unreadable.lines[0].clone().with_extra("quantity", 1.5);
        till.not_sent(till.cart().pay(&unreadable, &card), "read back").await;

        till.start(1, "good").await;
        for id in ["", "order_1", "\0'; --"] {
            till.not_sent(till.cart().abandon(id), "no payment of this id").await;
        }
        till.not_sent(till.journal.mark_paid(CART, ""), "not an order's id").await;
        assert_eq!(till.confirm().await, "started order_1 x1");
    }

    async fn pay_with_sends_its_header_under_the_journals_key(rig: Rig) {
        let till = Till::at(rig).await;
        let own = storefront_client::new_idempotency_key();
        let (shop, key) = (till.shop.clone(), own.clone());
        let pay = move |order: &Order| {
            shop.orders().pay(&order.id, &with("good")).header("x-order", &order.id).idempotency_key(&key).decode_as::<Value>()
        };
        assert!(paid(till.cart().pay_with(&basket(1), pay).await).payment().is_some());
        let sent = &till.fake.requests()[1];
        assert_eq!((sent.header("x-order"), till.charges().len()), (Some("order_1"), 1));
        assert!(sent.key().is_some_and(|key| key != own.as_str()));
    }

    async fn every_method_has_a_blocking_form(rig: Rig) {
        let till = Till::with_pages(rig).await;
        // Its lookups too must run without this thread.
        let shop = Client::builder("sez_pub_test").base_url(till.fake.url()).build().unwrap();
        let (journal, cart) = (&till.journal, till.payments.checkout(&shop, CART));
        let Ok(Outcome::Started(started)) = cart.pay_blocking(&basket(1), &with("a")) else { panic!() };
        assert_eq!(shown(&cart.confirm_blocking().unwrap()), "started order_1 x1");
        assert_eq!(shown(&cart.abandon_blocking(started.id()).unwrap()), "unpaid");
        let payer = shop.clone();
        let pay = move |order: &Order| payer.orders().pay(&order.id, &with(EMPTY));
        assert_eq!(shown(&cart.pay_with_blocking(&basket(1), pay).unwrap()), "declined");
        assert!(till.payments.confirm_order_blocking(&shop, "order_9").unwrap().is_none());
        assert_eq!(journal.carts_of_order_blocking("order_2").unwrap(), [CART]);
        till.fake.advance_clock(A_QUIET_WHILE);
        let events = till.payments.recovery(&shop).pass_blocking().unwrap();
        assert_eq!(reported(&events), ["not paid"]);
        events[0].acknowledge_blocking().unwrap();

        till.fake.complete_page("order_1");
        till.fake.advance_clock(HOUR);
        let event = till.payments.recovery(&shop).next_blocking();
        assert_eq!(journal.open_carts_blocking().unwrap()[0].state(), Stage::Paid);
        till.fake.advance_clock(HOUR);
        let (recovery, (table, rows)) = (till.payments.recovery(&shop), std::sync::mpsc::channel());
        std::thread::spawn(move || recovery.run_blocking(move |event| table.send(event).map_err(|_| "the test has ended")));
        assert_eq!(reported(&[rows.recv().unwrap()]), ["paid order_1 x1"]);
        event.acknowledge_blocking().unwrap();
        journal.mark_paid_blocking(CART, "order_1").unwrap();
        journal.mark_not_paid_blocking(CART).unwrap_err();
        paid(cart.confirm_blocking()).acknowledge_blocking().unwrap();
        assert!(journal.erase_blocking(CART).unwrap());
        assert_eq!((journal.cart_status_blocking(CART).unwrap().unwrap().state(), till.charges().len()), (Stage::Paid, 1));
    }
}
