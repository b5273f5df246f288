//! Security schemes beside the bearer token.

client!(Merchant);

#[cfg(test)]
mod tests {
    use shopeazy_core::Secret;

    use super::Client;
    use super::generated::models::*;
    use crate::support::*;

    #[tokio::test]
    async fn a_key_that_is_needed_is_an_argument_and_only_then() {
        let request = sent(|api: Client| api.needs(Secret::from("open"))).await;
        let headers = ["x-basket-key", "authorization"].map(|name| header(&request, name));
        assert_eq!(headers, [Some("open"), Some("Bearer token")]);
        assert_eq!(header(&sent(|api: Client| api.either(KEY)).await, "x-basket-key"), None);
    }

    #[tokio::test]
    async fn a_key_that_may_be_added_is_an_optional_secret() {
        let params = MayHaveParams::new().visit("SECRET");
        assert!(!format!("{params:?}").contains("SECRET"));
        let request = sent(|api: Client| api.may_have().params(&params)).await;
        assert_eq!(request.url.query(), Some("v=SECRET"));
    }
}
