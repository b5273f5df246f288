//! What Rust cannot type becomes `Value`, and loses nothing.

client!(Merchant);

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::generated::models::*;
    use crate::support::*;

    #[test]
    fn nothing_is_lost() {
        let json = json!({"dangling": {"a": 1}, "contradictory": 1, "openTuple": ["a", 1], "lists": [[]], "circular": 1});
        let odd: Odd = kept(json);
        assert_eq!(
            (odd.dangling, odd.circular),
            (Some(json!({"a": 1})), Some(Circular::from(json!(1))))
        );
    }
}
