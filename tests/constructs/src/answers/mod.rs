//! Several 2xx answers, no answer, and answers that are not JSON.

client!(Merchant);

#[cfg(test)]
mod tests {
    use shopeazy_core::Call;
    use wiremock::ResponseTemplate;

    use super::Client;
    use super::generated::models::*;
    use crate::support::*;

    async fn answered<T: 'static>(call: fn(&Client) -> Call<T>, status: u16, body: &str) -> T {
        let answer = ResponseTemplate::new(status).set_body_string(body);
        exchange(answer, |api| call(&api)).await.0.unwrap().into_inner()
    }

    #[tokio::test]
    async fn the_status_picks_the_case() {
        use GetSeveralResponse::*;
        assert!(matches!(answered(Client::get_several, 200, "{}").await, Status200(_)));
        assert!(
            matches!(answered(Client::get_several, 202, r#"{"eta":3}"#).await, Status202(job) if job.eta == Some(3))
        );
        assert!(matches!(answered(Client::get_several, 204, "").await, Status204(())));
        assert!(matches!(answered(Client::get_several, 207, "[]").await, Unlisted(_)));
    }

    #[tokio::test]
    async fn one_body_or_none_is_an_option() {
        assert_eq!(
            answered(Client::get_maybe, 201, r#"{"id":"1"}"#).await,
            Some(GetMaybeResponse::new().id("1"))
        );
        assert_eq!(answered(Client::get_maybe, 204, "").await, None);
    }

    #[tokio::test]
    async fn other_answers_are_bytes_or_are_not_read() {
        assert_eq!(answered(Client::get_csv, 200, "a,b").await, b"a,b");
        let (result, _) =
            exchange(ResponseTemplate::new(200).set_body_string("added later"), |api: Client| {
                api.get_nothing()
            })
            .await;
        assert_eq!(result.unwrap().http_status(), 200);
    }
}
