//! A checkout that runs in the shopper's page, and survives a double click, a declined card and a
//! reload. Start it with `cargo checkout-page`. `index.html` has the form.
#![cfg(target_arch = "wasm32")]

mod cart;

use storefront_client::models::{Customer, NewOrder, OrderLine, PayOrder};
use storefront_client::{Client, Error, ErrorCode, RetryPolicy};
use wasm_bindgen::prelude::*;

use crate::cart::Cart;

/// A store key is made to be published. A merchant's token never belongs in a page.
const STORE_KEY: &str = "sez_pub_test";

/// Places the order and pays for it, however often it is called. Gives what to tell the shopper.
///
/// # Errors
///
/// If the page has no storage, in which case nothing is sent.
#[wasm_bindgen]
pub async fn pay(base_url: &str, card: &str) -> Result<String, JsValue> {
    // Stored before anything is sent, so that a reload finds the same keys.
    let cart = Cart::update(|cart| cart.paying_with = Some(card.to_owned()))?;
    if let Some(order_id) = &cart.paid_order {
        return Ok(thanks(order_id));
    }
    if cart.keys_may_have_expired() {
        return Ok(
            "This checkout is too old to finish. Ask the shop whether it went through.".into()
        );
    }
    let error = match order_and_pay(base_url, &cart, card).await {
        Ok(order_id) => {
            Cart::update(|cart| {
                (cart.paid_order, cart.paying_with) = (Some(order_id.clone()), None)
            })?;
            return Ok(thanks(&order_id));
        }
        Err(error) => error,
    };
    Ok(if error.declined() {
        // Forgotten before the shopper is told, so that a reload does not try that card again.
        Cart::update(|cart| cart.paying_with = None)?;
        format!("Not paid: {}", error.message().unwrap_or("the card was declined."))
    } else if error.code() == Some(&ErrorCode::IdempotencyKeyReused) {
        "A card that you chose earlier may have paid. Choose it again to find out.".into()
    } else {
        "We could not tell whether that went through. It is safe to press Pay again.".into()
    })
}

/// Takes up a checkout that a reload cut short. Gives what to tell the shopper, if anything.
///
/// # Errors
///
/// As for [`pay`].
#[wasm_bindgen]
pub async fn resume(base_url: &str) -> Result<String, JsValue> {
    match Cart::load()? {
        Some(Cart { paid_order: Some(order_id), .. }) => Ok(thanks(&order_id)),
        Some(Cart { paying_with: Some(card), .. }) => pay(base_url, &card).await,
        _ => Ok(String::new()),
    }
}

/// Every card goes under one key, since in a browser no refusal proves that nothing was paid.
async fn order_and_pay(base_url: &str, cart: &Cart, card: &str) -> Result<String, Error> {
    let shop = Client::builder(STORE_KEY).base_url(base_url).build()?;
    let policy = RetryPolicy::default();

    let input = NewOrder::new(vec![OrderLine::new("item_456", 1)], Customer::new("Sipho Dlamini"));
    let create = shop.orders().create(&input).idempotency_key(&cart.order_key).in_doubt();
    let order = create.retry(&policy).await?.into_inner();

    // `card` is a field of the fake's. ShopEazy's own are not known.
    let payment = shop.orders().pay(&order.id, &PayOrder::new().with_extra("card", card));
    payment.idempotency_key(&cart.payment_key).in_doubt().retry(&policy).await?;
    Ok(order.id)
}

fn thanks(order_id: &str) -> String {
    format!("Paid. Thank you for {order_id}.")
}
