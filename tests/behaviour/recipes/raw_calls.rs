use merchant_client::{Client, Error, FilePart, Method, Multipart, new_idempotency_key};
use serde_json::json;

async fn calls(api: &Client, id: &str, photo: Vec<u8>) -> Result<(), Error> {
    api.get("/your/{id}/list").path_param("id", id).query("limit", 10).await?;
    api.write(Method::POST, "/your/path", new_idempotency_key()).json(&json!({"a": 1})).await?;
    api.write(Method::POST, "/your/import", new_idempotency_key()).body("text/csv", "id,title\n").await?;

    let form = Multipart::new().file("photo", FilePart::new("tea.png", photo).content_type("image/png"));
    api.write(Method::POST, "/your/upload", new_idempotency_key()).multipart(form).await?;
    Ok(())
}
