use opentelemetry::{KeyValue, global};
use opentelemetry_http::HeaderInjector;
use storefront_client::ClientBuilder;
use tracing_opentelemetry::OpenTelemetrySpanExt;

fn with_telemetry(builder: ClientBuilder) -> ClientBuilder {
    let seconds = global::meter("shop").f64_histogram("shopeazy.attempt.duration").build();
    builder
        .on_request(|headers| {
            let context = tracing::Span::current().context();
            global::get_text_map_propagator(|it| it.inject_context(&context, &mut HeaderInjector(headers)));
        })
        .on_attempt(move |attempt| {
            let status = attempt.http_status().map_or(0, |status| status.as_u16());
            let operation = KeyValue::new("operation", attempt.operation().to_owned());
            seconds.record(attempt.elapsed().as_secs_f64(), &[operation, KeyValue::new("status", i64::from(status))]);
        })
}
