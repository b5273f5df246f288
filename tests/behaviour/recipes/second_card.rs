use storefront_client::models::PayOrder;
use storefront_client::{Client, Error, ErrorCode, RetryPolicy};

async fn pay(shop: &Client, id: &str, card: &PayOrder, spare: &PayOrder) -> Result<(), Error> {
    let policy = RetryPolicy::default();
    match shop.orders().pay(id, card).retry(&policy).await {
        Err(error) if is_about_the_card(&error) => {
            shop.orders().pay(id, spare).correcting(&error).retry(&policy).await.map(drop)
        }
        result => result.map(drop),
    }
}

/// Another card cannot cure an unknown order or an invalid request.
fn is_about_the_card(error: &Error) -> bool {
    let status = error.http_status().map(|status| status.as_u16());
    let is_invalid = error.code() == Some(&ErrorCode::ValidationError);
    error.declined() && matches!(status, Some(400 | 402 | 422)) && !is_invalid
}
