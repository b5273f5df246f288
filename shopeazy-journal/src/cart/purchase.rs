//! From an order's stored JSON to the models that the app is given.

use std::fmt;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use serde_path_to_error::Segment;
use shopeazy_core::__private::{Cause, Decode, Decoder, RawResponse};
use shopeazy_core::{HeaderMap, StatusCode};
use storefront_client::models::{NewOrder, Order, Payment};

use super::record::PlacedOrder;
use crate::format::{Digest, StoredResponse, damaged};

/// One order of a cart.
pub(super) struct Purchase {
    pub cart: String,
    pub input: NewOrder,
    pub order: Order,
    pub payment: Option<Payment>,
}

impl Purchase {
    pub(super) fn of(cart: &str, placed: &PlacedOrder) -> Result<Self, Cause> {
        let input = &placed.input;
        // Damage can look like a missing field, or like another quantity.
        if Digest::of_input(&input.json) != input.digest {
            return Err(damaged());
        }
        let older_input = || with_blanks(&input.json);
        let older_order = || with_blanks(&placed.json).filter(|it: &Order| it.id == placed.id);
        let payment = placed.accepted.as_ref().and_then(StoredResponse::body);
        Ok(Self {
            cart: cart.to_owned(),
            input: decode(input.json.as_bytes()).ok().or_else(older_input).ok_or_else(damaged)?,
            order: decode(placed.json.as_bytes()).ok().or_else(older_order).ok_or_else(damaged)?,
            payment: payment.and_then(|body| decode(&body).ok()),
        })
    }

    /// Leaves out the input, which is personal data, and the payment, which may lead to a page.
    pub(super) fn debug(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut debug = f.debug_struct(name);
        debug.field("cart", &self.cart).field("order", &self.order.id).finish_non_exhaustive()
    }
}

/// As a call reads a response.
pub(super) fn decode<T: Decode>(json: &[u8]) -> Result<T, Cause> {
    let (status, headers) = (StatusCode::OK, HeaderMap::new());
    Decoder::json().decode(&RawResponse { status, headers, body: json.to_vec().into() })
}

/// Reads what was stored before the model gained a required field, as it may with ShopEazy's own
/// spec. Such a field gets the first of these values that its type takes.
fn with_blanks<T: DeserializeOwned>(stored: &str) -> Option<T> {
    // `{}` goes before `[]`, which a model also takes, and to which no field could be added.
    let blanks = [json!(""), json!(0), json!(false), json!({}), json!([]), Value::Null];
    let mut json: Value = serde_json::from_str(stored).ok()?;
    // The field that was added last, and the blanks that it has yet to try.
    let (mut added, mut untried) = (None, blanks.iter());
    loop {
        let error = match serde_path_to_error::deserialize(&json) {
            Ok(model) => return Some(model),
            Err(error) => error,
        };
        let (at, message) = (pointer(error.path()), error.inner().to_string());
        if let Some(name) =
            message.strip_prefix("missing field `").and_then(|it| it.strip_suffix('`'))
        {
            let object =
                json.pointer_mut(&at)?.as_object_mut().filter(|it| !it.contains_key(name))?;
            object.insert(name.to_owned(), Value::Null);
            (added, untried) = (Some(format!("{at}/{}", escaped(name))), blanks.iter());
        } else if added.as_ref() != Some(&at) {
            return None;
        }
        *json.pointer_mut(added.as_ref()?)? = untried.next()?.clone();
    }
}

fn pointer(path: &serde_path_to_error::Path) -> String {
    let step = |segment: &Segment| match segment {
        Segment::Seq { index } => format!("/{index}"),
        other => format!("/{}", escaped(&other.to_string())),
    };
    path.iter().map(step).collect()
}

fn escaped(name: &str) -> String {
    name.replace('~', "~0").replace('/', "~1")
}

#[test]
fn a_model_that_has_gained_required_fields_still_opens() {
    let order: Order = with_blanks(r#"{"id":"order_1","total":5}"#).unwrap();
    assert_eq!((&*order.id, order.access_token.expose()), ("order_1", ""));
    assert_eq!(order.field("total"), Some(json!(5)));

    let input: NewOrder = with_blanks(r#"{"lines":[{"itemId":"a"},{"quantity":2}]}"#).unwrap();
    let lines = json!([{ "itemId": "a", "quantity": 0 }, { "itemId": "", "quantity": 2 }]);
    assert_eq!(json!(input), json!({ "lines": lines, "customer": { "name": "" } }));
    assert!(with_blanks::<NewOrder>(r#"{"lines":"none"}"#).is_none());
}
