//! The bodies of errors and webhooks, and a redirect as the only success.

client!(Merchant);

#[cfg(test)]
mod tests {
    use serde_json::json;
    use wiremock::ResponseTemplate;

    use super::Client;
    use super::generated::models::*;
    use crate::support::*;

    const DOCS: &str = include_str!("generated/resources/a.rs");

    #[tokio::test]
    async fn an_error_body_has_a_type_that_its_operation_names() {
        let missing = ResponseTemplate::new(404).set_body_json(json!({"tried": 7}));
        let (result, _) = exchange(missing, |api: Client| api.shred(KEY)).await;
        assert_eq!(result.unwrap_err().body_as::<NotFoundErrorBody>().unwrap().tried, Some(7));
        assert!(DOCS.contains("- `404`, with [`models::NotFoundErrorBody`]: No such receipt."));
    }

    #[tokio::test]
    async fn a_redirect_is_read_as_the_docs_say() {
        let found = ResponseTemplate::new(302).insert_header("location", "/there");
        let error = exchange(found, |api: Client| api.receipt()).await.0.unwrap_err();
        assert_eq!(error.headers().and_then(|headers| headers.get("location")).unwrap(), "/there");
        assert!(DOCS.contains(r#"`error.headers().and_then(|headers| headers.get("location"))`"#));
    }

    #[test]
    fn an_inline_webhook_body_has_a_type() {
        assert_eq!(kept::<TeaBrewedWebhook>(json!({"pot": 1})).pot, 1);
        let docs = include_str!("generated/models/mod.rs");
        assert!(docs.contains("`tea.brewed` sends [`TeaBrewedWebhook`]"));
    }
}
