//! Unions with no tag, lists of types, and unions of strings.

client!(Merchant);

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::generated::models::*;
    use crate::support::*;

    #[test]
    fn the_case_that_fits_best_wins_and_not_the_first_that_parses() {
        assert!(matches!(kept(json!({"id": "1"})), Owner::Brief(_)));
        assert!(matches!(kept(json!({"id": "1", "name": "n"})), Owner::Full(_)));
        assert!(matches!(kept(json!({"ok": false})), Outcome::Bad(_)));
        assert_eq!(kept::<Owner>(json!("1")), Owner::from("1"));
        assert_eq!((kept(json!(1)), kept(json!(1.5))), (Amount::Integer(1), Amount::Number(1.5)));
    }

    #[test]
    fn a_value_that_fits_none_is_kept() {
        assert!(matches!(kept(json!([1])), Owner::Unlisted(_)));
    }

    #[test]
    fn strings_are_one_open_enum() {
        assert_eq!((kept(json!("a")), kept(json!("c"))), (Grade::A, Grade::C));
        assert_eq!(kept::<Grade>(json!("z")).as_str(), "z");
    }
}
