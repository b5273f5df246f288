//! The manual's recipes at work. Each file in this folder is a snippet of the manual, word for word.

use std::sync::{Arc, Mutex};

use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::{SdkTracerProvider, SpanData, SpanExporter};
use shopeazy_fake::Endpoint;
use tracing::Instrument;
use tracing_subscriber::layer::SubscriberExt;

use crate::support::*;

#[test]
fn the_manual_has_these_recipes() {
    for (page, recipe) in [
        (include_str!("../../../docs/without-a-database.md"), include_str!("second_card.rs")),
        (include_str!("../../../docs/raw-calls.md"), include_str!("raw_calls.rs")),
        (include_str!("../../../docs/production.md"), include_str!("telemetry.rs")),
    ] {
        assert!(page.contains(recipe), "the manual no longer has:\n{recipe}");
    }
}

mod second_card {
    use test_data::card;

    use super::{Rig, answers, coded, declined};

    include!("second_card.rs");

    #[tokio::test]
    async fn the_spare_card_is_tried_only_when_the_first_was_declined() {
        for (refusal, cards) in [
            (declined(), &["spare"][..]),
            (coded(422, "card_expired"), &["spare"]),
            (coded(404, "not_found"), &[]),
            (coded(422, "validation_error"), &[]),
            (answers(400, "<html>"), &[]),
        ] {
            let rig = Rig::with_order([refusal]).await;
            let paid = pay(&rig.shop, "order_1", &card("first"), &card("spare")).await;
            assert_eq!(rig.cards(), cards);
            assert_eq!((paid.is_ok(), rig.wire.requests()), (!cards.is_empty(), 1 + cards.len()));
        }
    }
}

mod raw_calls {
    use super::{Endpoint, Rig};

    include!("raw_calls.rs");

    #[tokio::test]
    async fn each_body_has_its_media_type() {
        let rig = Rig::start().await;
        rig.fake.add_endpoint(Endpoint::merchant(Method::GET, "/your/{id}/list"));
        rig.fake.add_endpoint(Endpoint::merchant(Method::POST, "/your/{write}"));
        calls(&rig.api, "17", b"a photo".to_vec()).await.unwrap();

        let [.., import, upload] = &rig.fake.requests()[..] else { panic!("too few requests") };
        assert_eq!(import.header("content-type"), Some("text/csv"));
        let upload = String::from_utf8_lossy(&upload.body).to_lowercase();
        assert!(upload.contains("content-type: image/png"), "{upload}");
    }
}

mod telemetry {
    use super::*;

    include!("telemetry.rs");

    #[derive(Clone, Debug, Default)]
    struct Exported(Arc<Mutex<Vec<SpanData>>>);

    impl SpanExporter for Exported {
        async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
            self.0.lock().unwrap().extend(batch);
            Ok(())
        }
    }

    #[tokio::test]
    async fn the_traceparent_of_each_attempt_names_the_sdks_own_span() {
        let (exported, _keeps_spans_enabled) = (Exported::default(), Log::capture());
        let provider = SdkTracerProvider::builder().with_simple_exporter(exported.clone()).build();
        let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("test"));
        let _guard = tracing::subscriber::set_default(tracing_subscriber::registry().with(layer));
        global::set_text_map_propagator(TraceContextPropagator::new());

        let rig = Rig::with([tests::wire::Mishap::LoseAnswer]).await;
        let shop = with_telemetry(rig.shop_builder()).build().unwrap();
        let call = shop.orders().create(&input()).retry(&quick());
        call.send().instrument(tracing::info_span!("handler")).await.unwrap();

        let spans = exported.0.lock().unwrap();
        let ours = spans.iter().find(|span| span.name == "POST /v1/store/orders").unwrap();
        let (trace, span) = (ours.span_context.trace_id(), ours.span_context.span_id());
        assert_ne!(ours.parent_span_id, opentelemetry::SpanId::INVALID);
        let requests = rig.fake.requests();
        let sent = Vec::from_iter(requests.iter().map(|request| request.header("traceparent")));
        assert_eq!(sent, [Some(format!("00-{trace}-{span}-01").as_str()); 2]);
    }
}
