//! Which names and calls a journal takes, and whose they are.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use merchant_client::models::ProductUpdate;
use merchant_client::{Credentials, FilePart, Method, Multipart, new_idempotency_key};
use shopeazy_journal::MAX_NAME_BYTES;

use crate::support::*;

fn merchant(rig: &Rig) -> merchant_client::Client {
    rig.fake.add_endpoint(Endpoint::merchant(Method::POST, "/test"));
    merchant_client::Client::builder("token").base_url(rig.fake.url()).build().unwrap()
}

on_both_databases! {
    async fn a_name_stays_text_and_a_bad_one_is_refused(rig: Rig) {
        let order = |name: String| rig.journal.once(name, rig.shop.orders().create(&input()));
        let names = ["'; DROP TABLE x; --", "100%", "100_", "\"🛒\"", "a", "A", "a ", &"é".repeat(MAX_NAME_BYTES / 2)];
        for name in names.iter().chain(&names) {
            order(name.to_string()).await.unwrap();
        }
        assert_eq!(rig.fake.ledger().orders.len(), names.len());
        for (name, cause) in [("", "empty"), (&"n".repeat(513), "limit of 512"), ("a\0b", "NUL")] {
            let error = rig.not_sent(order(name.into()), cause).await;
            assert_eq!((error.kind(), error.advice()), (ErrorKind::InvalidRequest, FixRequest));
        }
    }

    async fn only_a_keyed_write_with_no_past_is_taken(rig: Rig) {
        for call in [rig.shop.get("/test"), rig.shop.write_unkeyed(Method::POST, "/test")] {
            let error = rig.not_sent(rig.journal.once(PAY, call), "only a keyed write").await;
            assert_eq!(error.advice(), FixRequest);
        }
        let (saved, sent) = (rig.payment("a"), rig.payment("b"));
        let resumed = rig.shop.resume(saved.save().unwrap());
        sent.clone().await.unwrap_err();
        for call in [saved, sent, resumed, rig.payment("c").in_doubt()] {
            rig.not_sent(rig.journal.once(PAY, call), "outside the journal").await;
        }
    }

    async fn a_clone_can_then_be_sent_only_through_once(rig: Rig) {
        let call = rig.shop.orders().create(&input());
        rig.fake.inject(Fault::LoseAnswer);
        let error = rig.journal.once(ORDER, call.clone()).await.unwrap_err();
        assert!(rig.not_sent(call.clone().send(), "only through `once`").await.may_have_applied());
        assert!(call.save().is_err());
        rig.not_sent(rig.shop.orders().create(&input()).correcting(&error).send(), "journal").await;
        assert!(rig.journal.once(ORDER, call).await.unwrap().replayed());
    }

    async fn a_mistake_has_the_doubt_of_its_name(rig: Rig) {
        let rig = rig.killed_after_the_work("first").await;
        for (name, in_doubt) in [(PAY, true), ("new", false)] {
            let mistake = rig.journal.once(name, rig.payment("second").header("bad name", ""));
            assert_eq!(rig.not_sent(mistake, "header").await.may_have_applied(), in_doubt);
        }
    }

    async fn nothing_is_sent_or_revealed_to_another_client_or_operation(rig: Rig) {
        rig.order().await.unwrap();
        let other = rig.shop.with_credentials("sez_pub_other").unwrap();
        let elsewhere = Client::builder("sez_pub_test").base_url(rig.fake.url() + "/v2").build().unwrap();
        let calls: [(Call<Value>, _); _] = [
            (other.orders().create(&input()).decode_as(), "another owner"),
            (elsewhere.orders().create(&input()).decode_as(), "another base URL"),
            (merchant(&rig).write(Method::POST, "/test", new_idempotency_key()).into(), "another API"),
            (rig.payment("good").decode_as(), "another operation"),
        ];
        for (call, cause) in calls {
            let error = rig.not_sent(rig.journal.once(ORDER, call), cause).await;
            assert_eq!((error.advice(), error.body(), error.idempotency_key()), (CheckFirst, None, None));
        }
        rig.not_sent(rig.journal.response::<Order>(&other, ORDER), "another owner").await;
        rig.not_sent(rig.journal.finish(&other, ORDER, &quick()), "another owner").await;
    }

    async fn the_real_store_key_is_learned_before_the_call_is_recorded(rig: Rig) {
        let next = AtomicU32::new(0);
        let fetch = move || std::future::ready(Ok::<_, String>(format!("sez_pub_{}", next.fetch_add(1, SeqCst))));
        let rotating = rig.shop.with_credentials(Credentials::from_fn("store-17", fetch)).unwrap();
        let order = |shop: &Client| rig.journal.once(ORDER, shop.orders().create(&input()).retry(&quick()));

        rig.fake.inject(Fault::LoseAnswer);
        assert_eq!(order(&rotating).await.unwrap_err().advice(), CheckFirst);
        rig.not_sent(order(&rotating), "another owner").await;
        assert!(order(&rig.shop.with_credentials("sez_pub_0").unwrap()).await.unwrap().replayed());
        assert_eq!(rig.fake.ledger().orders.len(), 1);
    }

    async fn a_merchant_write_keeps_its_first_key_and_json_is_compared_as_json(rig: Rig) {
        let api = merchant(&rig);
        let patch = ProductUpdate::new().title("Tea").with_extra("a", 1);
        let update = |patch: &_| rig.journal.once("sync", api.update_product("s", "p", patch, new_idempotency_key()));
        rig.fake.inject(Fault::LoseAnswer);
        update(&patch).await.unwrap_err();
        assert!(update(&patch).await.unwrap().replayed());
        // The same fields in another order.
        update(&ProductUpdate::new().with_extra("title", "Tea").with_extra("a", 1)).await.unwrap();
        assert_eq!((rig.fake.ledger().product_updates.len(), rig.fake.requests().len()), (1, 2));
    }

    async fn an_upload_built_again_is_the_same_and_a_changed_one_is_not_sent(rig: Rig) {
        let api = merchant(&rig);
        let upload = |content: &str| {
            let form = Multipart::new().text("caption", "Tea").file("photo", FilePart::new("a.png", content));
            rig.journal.once("photo", api.write(Method::POST, "/test", new_idempotency_key()).multipart(form))
        };
        rig.fake.inject(Fault::LoseAnswer);
        upload("one").await.unwrap_err();
        assert_eq!(rig.not_sent(upload("two"), "upload").await.advice(), CheckFirst);
        assert!(upload("one").await.unwrap().replayed());
        assert_eq!(upload("one").await.unwrap().attempts(), 0);
        rig.not_sent(upload("two"), "already been done").await;
        assert_eq!(rig.fake.ledger().other_writes.len(), 1);
    }

    async fn a_request_that_only_met_a_key_in_use_is_never_resent(rig: Rig) {
        rig.fake.refuse(route::PAY_ORDER, StatusCode::CONFLICT, "idempotency_key_reused", "");
        rig.pay("good").await.unwrap_err();
        rig.not_sent(rig.finish(), "nothing to resend").await;
        assert_eq!(rig.unfinished().await, [PAY]);
    }

    async fn every_method_runs_inside_spawn(rig: Rig) {
        let task = tokio::spawn(async move {
            let journal = Journal::open(rig.database.url.clone()).await?;
            journal.once(ORDER, rig.shop.orders().create(&input())).await?;
            journal.finish(&rig.shop, ORDER, &quick()).await?;
            journal.response::<Order>(&rig.shop, ORDER).await?;
            journal.unfinished().await?;
            journal.prune(HOUR * 24).await?;
            journal.forget(ORDER).await
        });
        assert!(task.await.unwrap().unwrap());
    }
}
