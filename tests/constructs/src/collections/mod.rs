//! Inline objects, lists, maps, tuples and open enums.

client!(Merchant);

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::generated::models::*;
    use crate::support::*;

    #[test]
    fn each_collection_has_its_rust_type() {
        let basket: Basket = kept(json!({
            "entries": [{"size": "small"}], "prices": {"tea": 45}, "labels": {"x-a": "b"},
            "metadata": {"any": [1]}, "position": [1.5, "north"], "serial": u64::MAX,
        }));
        assert_eq!(basket.entries, [BasketEntry::new(BasketEntrySize::Small)]);
        assert_eq!((basket.prices.unwrap()["tea"], &*basket.labels.unwrap()["x-a"]), (45, "b"));
        assert_eq!((basket.position, basket.serial), (Some((1.5, "north".into())), Some(u64::MAX)));
    }

    #[test]
    fn an_unknown_value_or_field_is_kept() {
        let entry: BasketEntry = kept(json!({"size": "huge", "colour": "red"}));
        assert_eq!((entry.size.as_str(), entry.field("colour")), ("huge", Some(json!("red"))));
        assert!(format!("{entry:?}").contains("colour") && !format!("{entry:?}").contains("red"));
    }

    #[test]
    fn an_empty_map_may_be_written_as_an_empty_array() {
        let read =
            |prices| serde_json::from_value::<Basket>(json!({"entries": [], "prices": prices}));
        assert!(read(json!([])).unwrap().prices.unwrap().is_empty());
        assert!(read(json!([45])).is_err());
    }

    #[test]
    fn no_default_is_filled_in() {
        assert_eq!(written(Basket::new(vec![])), json!({"entries": []}));
    }
}
