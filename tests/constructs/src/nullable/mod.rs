//! Every spelling of nullable.

client!(Merchant);

#[cfg(test)]
mod tests {
    use serde_json::json;
    use shopeazy_core::Nullable::Null;

    use super::Client;
    use super::generated::models::*;
    use crate::support::*;

    #[tokio::test]
    async fn absent_null_and_empty_are_three_bodies() {
        let cases = [
            (Patch::new(), "{}"),
            (Patch::new().tags(None), r#"{"tags":null}"#),
            (Patch::new().tags(Some(vec![])), r#"{"tags":[]}"#),
        ];
        for (patch, body) in cases {
            assert_eq!(
                sent(|api: Client| api.patch_notes(&patch, KEY)).await.body,
                body.as_bytes()
            );
        }
    }

    #[test]
    fn every_spelling_tells_null_from_absent() {
        let nulls = json!({"flag": null, "extension": null, "union": null, "listed": null, "wrapped": null});
        let patch: Patch = kept(nulls);
        assert_eq!([patch.flag, patch.extension, patch.union], [Null, Null, Null]);
        assert_eq!((patch.listed, patch.wrapped), (Null, Null::<Colour>));
    }

    #[test]
    fn a_null_in_an_answer_is_none_and_is_written_back() {
        let note: Note = kept(json!({"text": null, "author": null}));
        assert_eq!((note.text, note.author), (None, None));
    }
}
