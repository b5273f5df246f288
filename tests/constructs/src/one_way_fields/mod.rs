//! `readOnly`, `writeOnly`, and fields that `Debug` hides.

client!(Merchant);

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::generated::models::*;
    use crate::support::*;

    #[test]
    fn a_request_needs_no_read_only_field_and_an_answer_no_write_only_one() {
        assert_eq!(
            written(User::new("me", "secret")),
            json!({"login": "me", "password": "secret"})
        );
        assert_eq!(kept::<User>(json!({"id": "1", "login": "me"})).id.unwrap(), "1");
    }

    #[test]
    fn passwords_and_tokens_are_hidden() {
        let user = User::new("me", "4242")
            .phrase("4242")
            .refresh_token("4242")
            .pin(4242)
            .token_type("bearer");
        let printed = format!("{user:?}");
        assert!(!printed.contains("4242") && printed.contains("bearer"), "{printed}");
    }
}
