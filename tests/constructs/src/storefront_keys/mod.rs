//! On the storefront, a write is keyed if it is documented so or declares the header.

client!(Storefront);

#[cfg(test)]
mod tests {
    use shopeazy_core::{Advice, RetryPolicy};
    use wiremock::ResponseTemplate;

    use super::Client;
    use crate::support::*;

    #[tokio::test]
    async fn a_documented_or_declared_write_gets_a_fresh_key() {
        let paid = sent(|shop: Client| shop.orders().pay("1")).await;
        let created = sent(|shop: Client| shop.things().create()).await;
        assert_ne!(
            header(&paid, "idempotency-key").unwrap(),
            header(&created, "idempotency-key").unwrap()
        );
    }

    #[tokio::test]
    async fn any_other_write_is_unkeyed_and_is_not_resent() {
        let call = |shop: Client| shop.things().delete().retry(&RetryPolicy::default());
        let (result, requests) = exchange(ResponseTemplate::new(500), call).await;
        assert_eq!((result.unwrap_err().advice(), requests.len()), (Advice::CheckFirst, 1));
        assert_eq!(header(&requests[0], "idempotency-key"), None);
    }
}
