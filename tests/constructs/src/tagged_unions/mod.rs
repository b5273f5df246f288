//! Unions tagged by a discriminator or by a constant.

client!(Merchant);

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::generated::models::*;
    use crate::support::*;

    #[test]
    fn the_tag_picks_the_case_by_mapping_or_by_name() {
        let debit: Tender = kept(json!({"kind": "debit", "last4": "4242"}));
        assert!(matches!(&debit, Tender::Card(card) if card.last4 == "4242"));
        assert_eq!(debit.as_str(), "debit");
        assert!(matches!(kept(json!({"kind": "Cash", "last4": "4242"})), Tender::Cash(_)));
        assert!(matches!(
            kept(json!({"by": "Post", "stamps": 2})),
            Parcel::Post(Post { stamps: Some(2), .. })
        ));
    }

    #[test]
    fn a_case_that_is_built_gets_its_tag() {
        assert_eq!(written(Tender::from(Cash::new())), json!({"kind": "Cash"}));
        assert_eq!(written(Event::from(EventPaid::new().at(7))), json!({"type": "paid", "at": 7}));
    }

    #[test]
    fn an_unknown_tag_is_never_read_as_another_case() {
        let tender: Tender = kept(json!({"kind": "voucher", "last4": "4242"}));
        assert!(matches!(tender, Tender::Unlisted(_)) && tender.as_str() == "voucher");
        let event: Event = kept(json!({"type": "refunded", "cents": 1}));
        assert!(matches!(event, Event::Unlisted(_)) && event.as_str() == "refunded");
        assert_eq!(kept::<Event>(json!({"type": "resent"})).as_str(), "resent");
    }

    #[test]
    fn a_union_of_objects_has_field_and_with_extra() {
        let cash = Tender::from(Cash::new().change(5)).with_extra("till", 2);
        assert_eq!(written(&cash), json!({"kind": "Cash", "change": 5, "till": 2}));
        let fields = ["kind", "change", "till", "other"].map(|name| cash.field(name));
        assert_eq!(fields, [Some(json!("Cash")), Some(json!(5)), Some(json!(2)), None]);

        let voucher = kept::<Tender>(json!({"kind": "voucher"})).with_extra("till", 2);
        assert_eq!(written(&voucher), json!({"kind": "voucher", "till": 2}));
        assert!(serde_json::to_value(voucher.with_extra("tip", f64::NAN)).is_err());
    }

    #[test]
    fn a_known_tag_with_the_wrong_shape_is_an_error() {
        let error = serde_json::from_value::<Tender>(json!({"kind": "credit"})).unwrap_err();
        assert!(error.to_string().contains("last4"));
    }
}
