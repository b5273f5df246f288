//! What a checkout must remember across a reload, in `localStorage`.

use serde::{Deserialize, Serialize};
use storefront_client::{IdempotencyKey, new_idempotency_key};
use wasm_bindgen::JsValue;
use web_sys::Storage;

const NAME: &str = "cart";
const HOUR_MS: u64 = 60 * 60 * 1000;

#[derive(Serialize, Deserialize)]
pub struct Cart {
    pub order_key: IdempotencyKey,
    pub payment_key: IdempotencyKey,
    /// When the keys were made, which is just before their first send.
    first_sent_ms: u64,
    /// The card that is being tried. Store a provider's token here, and never a card's number.
    pub paying_with: Option<String>,
    pub paid_order: Option<String>,
}

impl Cart {
    /// A cart that cannot be read is an error. New keys in its place could pay twice.
    pub fn load() -> Result<Option<Self>, JsValue> {
        let cart = storage()?.get_item(NAME)?.map(|text| serde_json::from_str(&text));
        cart.transpose().map_err(|_| "the stored cart is damaged".into())
    }

    /// Changes the stored cart, or a new one.
    pub fn update(change: impl FnOnce(&mut Self)) -> Result<Self, JsValue> {
        let mut cart = Self::load()?.unwrap_or_else(|| Self {
            order_key: new_idempotency_key(),
            payment_key: new_idempotency_key(),
            first_sent_ms: now_ms(),
            paying_with: None,
            paid_order: None,
        });
        change(&mut cart);
        let text = serde_json::to_string(&cart).map_err(|_| "the cart cannot be stored")?;
        storage()?.set_item(NAME, &text)?;
        Ok(cart)
    }

    /// The server forgets a key after 24 hours, and would then do its write again.
    pub fn keys_may_have_expired(&self) -> bool {
        now_ms().abs_diff(self.first_sent_ms) > 23 * HOUR_MS
    }
}

fn storage() -> Result<Storage, JsValue> {
    Ok(web_sys::window().ok_or("no window")?.local_storage()?.ok_or("no storage")?)
}

fn now_ms() -> u64 {
    js_sys::Date::now() as u64
}
