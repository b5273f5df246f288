//! Path, query, header and cookie parameters, in each style.

client!(Merchant);

#[cfg(test)]
mod tests {
    use shopeazy_core::ErrorKind;
    use wiremock::ResponseTemplate;

    use super::Client;
    use super::generated::models::*;
    use crate::support::*;

    fn two() -> Vec<String> {
        vec!["a".into(), "b&c".into()]
    }

    #[tokio::test]
    async fn required_parameters_are_arguments_in_the_paths_order() {
        let request = sent(|api: Client| api.search(7, SearchKind::Tea, "za")).await;
        assert_eq!((request.url.path(), request.url.query()), ("/v2/shelves/7/tea", None));
        assert_eq!(
            (header(&request, "x-region"), header(&request, "authorization")),
            (Some("za"), Some("Bearer token"))
        );
    }

    #[tokio::test]
    async fn each_style_of_query_is_written_its_way() {
        let cases = [
            (SearchParams::new().limit(10.0), "limit=10"),
            (SearchParams::new().id("a"), "id=a"),
            (SearchParams::new().id(two()), "id=a&id=b%26c"),
            (SearchParams::new().commas(two()), "commas=a,b%26c"),
            (SearchParams::new().commas(vec!["a,b".into(), "c".into()]), "commas=a%2Cb,c"),
            (SearchParams::new().pipes(vec!["a|b".into(), "c".into()]), "pipes=a%7Cb|c"),
            (SearchParams::new().under("a/b:c,d?e"), "under=a/b:c,d?e"),
            (SearchParams::new().under("a&b=c;d#+%26"), "under=a%26b%3Dc%3Bd%23%2B%2526"),
            (SearchParams::new().spaces(two()), "spaces=a%20b%26c"),
            (SearchParams::new().price(SearchPrice::new().gt(5)), "price%5B%24gt%5D=5"),
            (SearchParams::new().flat([("new".into(), true)].into()), "new=true"),
            (SearchParams::new().json(vec!["a".into()]), "json=%5B%22a%22%5D"),
            (SearchParams::new().with_extra("later", 1), "later=1"),
        ];
        for (params, query) in cases {
            assert_eq!(
                sent(|api: Client| api.search(7, "tea", "za").params(&params)).await.url.query(),
                Some(query)
            );
        }
    }

    #[tokio::test]
    async fn a_header_or_cookie_goes_in_its_place() {
        let params = SearchParams::new().limit_header(3).session("a; admin=1");
        let request = sent(|api: Client| api.search(7, "tea", "za").params(&params)).await;
        assert_eq!(
            (header(&request, "limit"), header(&request, "cookie")),
            (Some("3"), Some("session=a%3B%20admin%3D1"))
        );
    }

    #[tokio::test]
    async fn an_item_cannot_split_itself_in_two() {
        let request = sent(|api: Client| api.many(&["a,b".into(), "c/d".into()])).await;
        assert_eq!(request.url.path(), "/v2/many/a%2Cb,c%2Fd");
        let params = SearchParams::new().spaces(vec!["a b".into()]);
        let call = |api: Client| api.search(7, "tea", "za").params(&params);
        let (result, requests) = exchange(ResponseTemplate::new(204), call).await;
        assert_eq!((result.unwrap_err().kind(), requests.len()), (ErrorKind::InvalidRequest, 0));
    }

    #[tokio::test]
    async fn another_operations_parameters_are_refused() {
        let call = |api: Client| api.other().params(&SearchParams::new());
        let (result, requests) = exchange(ResponseTemplate::new(204), call).await;
        assert_eq!((result.unwrap_err().kind(), requests.len()), (ErrorKind::InvalidRequest, 0));
    }
}
