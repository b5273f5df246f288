//! A checkout's lookup. It is all of the fake that knows the SDK.

use shopeazy_journal::{Lookup, Standing};

/// A lookup for [`Journal::payments`](shopeazy_journal::Journal::payments) in a test. It reads
/// [`route::READ_ORDER`](crate::route::READ_ORDER) through the cart's own client, so it meets the
/// fake's faults, and works from any process. ShopEazy has no such path.
///
/// # Errors
///
/// If that read fails.
pub async fn look_up(lookup: Lookup) -> Result<Standing, String> {
    let read = lookup.shop().get("/_fake/orders/{id}").path_param("id", &lookup.order().id);
    match read.await.map_err(|error| error.to_string())?["status"].as_str() {
        Some("paid") => Ok(Standing::Paid),
        Some("open") => Ok(Standing::NotYet),
        Some("failed") => Ok(Standing::Failed),
        Some("processing") => Ok(Standing::Processing),
        Some("part_paid") => Ok(Standing::NeedsReview("only a part of the total was paid".into())),
        other => Err(format!("unknown status {other:?}")),
    }
}
