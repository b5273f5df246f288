//! Names and descriptions that try to become code, a doctest or a broken link.

client!(Merchant);

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Client;
    use super::generated::models::*;
    use crate::support::*;

    #[tokio::test]
    async fn it_all_stays_text() {
        let request = sent(|api: Client| api.x_pub_fn_injected("v")).await;
        assert_eq!(
            request.url.query_pairs().collect::<Vec<_>>(),
            [("q\"); panic!(\"".into(), "v".into())]
        );
        let model: AStructB = kept(json!({"\"; \\ `\n```\npanic!()": "`\n\n    panic!()"}));
        assert_eq!(model.panic, Some(AStructBPanic::Panic));
    }
}
