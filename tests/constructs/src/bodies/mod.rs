//! JSON, form, multipart and binary bodies.

client!(Merchant);

#[cfg(test)]
mod tests {
    use shopeazy_core::FilePart;

    use super::Client;
    use super::generated::models::*;
    use crate::support::*;

    #[tokio::test]
    async fn a_form_is_url_encoded() {
        let request =
            sent(|api: Client| api.form(&FormRequest::new("a&b").sizes(vec![1, 2]), KEY)).await;
        assert_eq!(header(&request, "content-type"), Some("application/x-www-form-urlencoded"));
        assert_eq!(request.body, b"name=a%26b&sizes=1&sizes=2");
    }

    #[tokio::test]
    async fn an_extra_in_a_form_or_a_part_has_every_digit() {
        let form = FormRequest::new("n").with_extra("serial", u128::MAX);
        let upload = UploadRequest::new(FilePart::new("f", "")).with_extra("ids", [[u128::MAX]]);
        let form = sent(|api: Client| api.form(&form, KEY)).await;
        let upload = sent(|api: Client| api.upload(&upload, KEY)).await;
        assert_eq!(form.body, format!("name=n&serial={}", u128::MAX).as_bytes());
        assert!(String::from_utf8(upload.body).unwrap().contains(&format!("\n[{}]\r", u128::MAX)));
    }

    #[tokio::test]
    async fn a_deep_object_in_a_form_has_an_index_for_each_item() {
        let items = serde_json::json!([{"id": "a"}, {"id": "b", "tags": ["x", "y"]}]);
        let form = FormRequest::new("n").items(serde_json::from_value::<Vec<_>>(items).unwrap());
        let body = String::from_utf8(sent(|api: Client| api.form(&form, KEY)).await.body).unwrap();
        let pairs = body.replace("%5B", "[").replace("%5D", "]").replace("name=n", "");
        assert_eq!(
            pairs.trim_matches('&'),
            "items[0][id]=a&items[1][id]=b&items[1][tags][0]=x&items[1][tags][1]=y"
        );
    }

    #[tokio::test]
    async fn multipart_has_a_file_and_json_for_an_object() {
        let body = UploadRequest::new(FilePart::new("tea.png", "PNG"))
            .size(UploadRequestSize::new().width(3));
        let request = sent(|api: Client| api.upload(&body, KEY)).await;
        let boundary = header(&request, "content-type")
            .unwrap()
            .strip_prefix("multipart/form-data; boundary=")
            .unwrap();
        let expected = [
            "--B",
            r#"Content-Disposition: form-data; name="photo"; filename="tea.png""#,
            "Content-Type: application/octet-stream\r\n\r\nPNG\r\n--B",
            r#"Content-Disposition: form-data; name="size""#,
            "Content-Type: application/json\r\n\r\n{\"width\":3}\r\n--B--\r\n",
        ];
        assert_eq!(
            str::from_utf8(&request.body).unwrap().replace(boundary, "B"),
            expected.join("\r\n")
        );
    }

    #[tokio::test]
    async fn a_part_has_its_declared_type_unless_the_caller_gives_one() {
        let file = |text| FilePart::new("f", text);
        let files = PartsRequest::new().logo(file("L")).scan(file("S").content_type("image/gif"));
        let body = files.sheet(file("C")).note("N").name("J");
        let text = String::from_utf8(sent(|api: Client| api.parts(&body, KEY)).await.body).unwrap();
        for (media_type, content) in [
            ("image/png", "L"),
            ("image/gif", "S"),
            ("text/csv", "C"),
            ("text/markdown", "N"),
            ("application/json", r#""J""#),
        ] {
            assert!(text.contains(&format!("Type: {media_type}\r\n\r\n{content}\r\n")), "{text}");
        }
    }

    #[tokio::test]
    async fn an_optional_body_can_be_left_out_and_keeps_its_media_type() {
        let request = sent(|api: Client| api.merge(Some(&[1]), KEY)).await;
        assert_eq!(
            (header(&request, "content-type"), &*request.body),
            (Some("application/merge-patch+json"), &b"[1]"[..])
        );
        assert_eq!(
            header(&sent(|api: Client| api.merge(None, KEY)).await, "content-length"),
            Some("0")
        );
    }

    #[tokio::test]
    async fn bytes_are_sent_as_they_are() {
        let request = sent(|api: Client| api.image([0, 255], KEY)).await;
        assert_eq!(
            (header(&request, "content-type"), &*request.body),
            (Some("image/png"), &[0, 255][..])
        );
    }
}
