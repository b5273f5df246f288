//! The guesses about the Merchant API, by one read.

use anyhow::Result;
use merchant_client::Client;
use merchant_client::models::Product;
use serde_json::Value;

use crate::Store;
use crate::report::Guess::{MerchantToken, ProductPath, ProductShape};
use crate::report::{Report, describe, shape};

pub async fn try_guesses(store: &Store, report: &mut Report) -> Result<()> {
    let all = [MerchantToken, ProductPath, ProductShape];
    let Some(product) = &store.product else {
        report.not_tried(&all, "Give --store-id and --product-id");
        return Ok(());
    };
    let api = Client::builder(&product.token).base_url(&store.url).build()?;
    match api.get_product(&product.store_id, &product.id).decode_as::<Value>().await {
        Ok(product) => {
            report.tried(MerchantToken, true, product.http_status().to_string());
            report.tried(ProductPath, true, product.http_status().to_string());
            let typed = serde_json::from_value::<Product>((*product).clone());
            let has_fields = typed.is_ok_and(|it| it.id.is_some() || it.title.is_some());
            report.tried(ProductShape, has_fields, shape(&product));
        }
        Err(error) => {
            report.not_tried(&all, &describe(&error));
            match error.http_status().map(|status| status.as_u16()) {
                Some(401 | 403) => report.tried(MerchantToken, false, describe(&error)),
                Some(200..=399 | 404 | 405) => report.tried(ProductPath, false, describe(&error)),
                _ => {}
            }
        }
    }
    Ok(())
}
