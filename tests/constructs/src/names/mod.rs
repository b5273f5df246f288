//! Keywords, collisions, punctuation and missing operation ids.

client!(Merchant);

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Client;
    use super::generated::models::*;
    use crate::support::*;

    #[test]
    fn each_field_has_a_name_of_its_own() {
        let model = OptionModel::new().paid_at("a").paid_at_2("b").r#type("c").self_("d").new_("e");
        #[expect(deprecated)]
        let model = model.unlisted_("f").name("g").n3ds("h").grosse("i");
        let json = json!({
            "paid_at": "a", "paidAt": "b", "type": "c", "self": "d", "new": "e",
            "unlisted": "f", "name": "g", "3ds": "h", "größe": "i",
        });
        assert_eq!(kept::<OptionModel>(json), model);
        assert_eq!(written(SortObject::new()), json!({}));
    }

    #[test]
    fn each_value_has_a_name_of_its_own() {
        use Sort::*;
        let values = [Date, MinusDate, LessEqual, Empty, N15, N15_2, SelfCase, UnlistedCase];
        assert_eq!(
            written(values),
            json!(["date", "-date", "<=", "", "1.5", "15", "Self", "unlisted"])
        );
    }

    #[tokio::test]
    async fn each_operation_has_a_name_of_its_own() {
        assert_eq!(sent(|api: Client| api.get_self_by_type("t")).await.url.path(), "/v1/self/t");
        assert_eq!(sent(|api: Client| api.get_()).await.method, "GET");
        #[expect(deprecated)]
        let put = sent(|api: Client| api.things_save(KEY)).await;
        assert_eq!(put.method, "PUT");
        assert_eq!(sent(|api: Client| api.a_things_save(KEY)).await.method, "POST");
    }
}
