//! `allOf`: merging, wrapping and overriding.

client!(Merchant);

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::generated::models::*;
    use crate::support::*;

    #[test]
    fn parts_merge_and_the_later_one_narrows_or_replaces() {
        let tea: Tea = kept(json!({"id": "t", "price": 45, "code": true, "maker": {"id": "m"}}));
        assert_eq!(tea, Tea::new("t", 45).code(true).maker(Named::new("m")));
    }

    #[test]
    fn alternatives_that_only_constrain_make_no_union() {
        assert_eq!(written(Contact::new().phone("021")), json!({"phone": "021"}));
    }
}
