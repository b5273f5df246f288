//! A discriminator on a parent, whose heirs include it.

client!(Merchant);

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Client;
    use super::generated::models::*;
    use crate::support::*;

    #[tokio::test]
    async fn an_heir_is_sent_with_its_tag() {
        let request = sent(|api: Client| api.ship(&AirParcel::new("SA1").into(), KEY)).await;
        assert_eq!(request.body, br#"{"by":"air","flight":"SA1"}"#);
    }

    #[test]
    fn an_heir_is_matched_by_its_mapping_or_its_name() {
        let parcel = kept(json!({"by": "Sea", "inside": {"by": "air", "flight": "SA1"}}));
        let Parcel::Sea(sea) = parcel else { panic!("{parcel:?}") };
        assert!(matches!(sea.inside.as_deref(), Some(Parcel::Air(_))));
        assert_eq!(kept::<Parcel>(json!({"by": "drone"})).as_str(), "drone");
    }
}
