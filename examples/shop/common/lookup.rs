//! How an order stands.

use shopeazy_journal::{Lookup, Standing};

/// This path and these words are the fake's. If in doubt, give an error, which changes nothing.
pub async fn look_up(lookup: Lookup) -> Result<Standing, String> {
    let read = lookup.shop().get("/_fake/orders/{id}").path_param("id", &lookup.order().id);
    let order = read.await.map_err(|error| error.to_string())?;
    Ok(match order["status"].as_str() {
        Some("paid") => Standing::Paid,
        Some("open") => Standing::NotYet,
        Some("processing") => Standing::Processing,
        Some("failed") => Standing::Failed,
        Some("part_paid") => Standing::NeedsReview("a part of the total is missing".into()),
        other => return Err(format!("unknown status {other:?}")),
    })
}
