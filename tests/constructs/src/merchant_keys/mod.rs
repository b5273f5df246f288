//! On the merchant side, all but GET takes a key, whatever the document says.

client!(Merchant);

#[cfg(test)]
mod tests {
    use super::Client;
    use crate::support::*;

    #[tokio::test]
    async fn all_but_get_carry_the_callers_key() {
        assert_eq!(header(&sent(|api: Client| api.get_things()).await, "idempotency-key"), None);
        assert_eq!(
            header(&sent(|api: Client| api.delete_things(KEY)).await, "idempotency-key"),
            Some(KEY)
        );
        assert_eq!(
            header(&sent(|api: Client| api.head_things(KEY)).await, "idempotency-key"),
            Some(KEY)
        );
    }
}
