//! Lists by each convention, and inline schemas that they share.

client!(Merchant);

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};
    use shopeazy_core::{ClientBuilder, Error, ErrorKind, Items};
    use wiremock::matchers::any;
    use wiremock::{Mock, MockServer, ResponseTemplate};

    use super::Client;
    use super::generated::models::*;

    /// The items, and the query of each request.
    async fn read<T>(
        pages: &[Value],
        list: impl FnOnce(Client) -> Items<T>,
    ) -> Result<(Vec<T>, Vec<String>), Error> {
        let server = MockServer::start().await;
        for page in pages {
            let page = ResponseTemplate::new(200).set_body_json(page);
            Mock::given(any()).respond_with(page).up_to_n_times(1).mount(&server).await;
        }
        let mut list = list(ClientBuilder::__new("token".into()).base_url(server.uri()).build()?);
        let mut items = Vec::new();
        while let Some(item) = list.next().await {
            items.push(item?);
        }
        let requests = server.received_requests().await.unwrap().into_iter();
        Ok((items, requests.map(|it| it.url.query().unwrap_or_default().to_owned()).collect()))
    }

    #[tokio::test]
    async fn a_next_url_refused_filters_and_a_backward_cursor_are_told_from_the_document() {
        let pages = [json!({"results": [{"id": 1}], "next": "/lids?page=2"}), json!({})];
        assert_eq!(read(&pages, |api| api.lids().items()).await.unwrap().1, ["", "page=2"]);

        let pages = [json!({"data": [{"id": 1}], "nextCursor": "n"}), json!({})];
        let filtered = read(&pages, |api| api.tins().query("tea", "red").query("limit", 1).items());
        assert_eq!(filtered.await.unwrap().1, ["tea=red&limit=1", "limit=1&cursor=n"]);
        let backward = read(&pages, |api| api.tins().query("prev_cursor", "p").items()).await;
        assert_eq!(backward.unwrap_err().kind(), ErrorKind::InvalidRequest);
    }

    #[tokio::test]
    async fn each_convention_pages_by_itself() {
        let (one, two) = (json!([{"id": 1}]), json!([{"id": 2.0}]));
        let expected =
            |query: &str| (vec![Tea::new(1), Tea::new(2)], vec!["".into(), query.into()]);

        let pages = [json!({"teas": one, "nextPageToken": "n"}), json!({"teas": two})];
        assert_eq!(read(&pages, |api| api.teas().items()).await.unwrap(), expected("pageToken=n"));
        let pages = [&one, &two].map(|data| json!({"data": data, "meta": {"totalPages": 2}}));
        assert_eq!(read(&pages, |api| api.pots().items()).await.unwrap(), expected("page=1"));
        let pages =
            [json!({"data": one, "has_more": true}), json!({"data": two, "has_more": false})];
        let read_cups = read(&pages, |api| api.cups().items()).await;
        assert_eq!(read_cups.unwrap(), expected("starting_after=1"));
    }

    #[tokio::test]
    async fn a_link_object_is_followed() {
        let page = |id, links| json!({"_embedded": {"trays": [{"id": id}]}, "_links": links});
        let pages = [page(1, json!({"next": {"href": "/trays?at=2"}})), page(2, json!({}))];
        let (items, queries) = read(&pages, |api| api.trays().items()).await.unwrap();
        assert_eq!((items, &*queries[1]), (vec![Tea::new(1), Tea::new(2)], "at=2"));
    }

    #[tokio::test]
    async fn the_next_of_several_links_is_followed() {
        let page =
            |id, rel| json!({"items": [{"id": id}], "links": [{"rel": rel, "href": "?at=2"}]});
        let pages = [page(1, "next"), page(2, "self")];
        let (items, queries) = read(&pages, |api| api.jars().items()).await.unwrap();
        assert_eq!((items, &*queries[1]), (vec![Tea::new(1), Tea::new(2)], "at=2"));
    }

    #[tokio::test]
    async fn a_total_that_falls_is_an_error() {
        let pages = [3, 2].map(|total| json!({"data": [{"id": total}], "total": total}));
        let error = read(&pages, |api| api.drafts().items()).await.unwrap_err();
        assert!(error.to_string().contains("fell from 3 to 2"), "{error}");
    }

    #[tokio::test]
    async fn a_list_starts_where_its_parameters_say() {
        let from_five = |api: Client| api.sizes().params(&SizesParams::new().offset(5)).items();
        let (items, queries) = read(&[json!([7, 8]), json!([])], from_five).await.unwrap();
        assert_eq!((items, queries.join(" ")), (vec![7, 8], "offset=5 offset=7".into()));
    }

    #[tokio::test]
    async fn an_operation_with_no_paging_says_so() {
        let error = read(&[], |api| api.all().items()).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidRequest);
    }

    #[test]
    fn equal_inline_schemas_under_one_name_are_one_type() {
        let meta = ResponseMeta::new().total_pages(2);
        assert_eq!(
            PotsResponse::new().meta(meta.clone()).meta,
            CupsResponse::new().meta(meta).meta
        );
    }
}
