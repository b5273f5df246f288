//! The control routes for pages, cancelled orders, slow money and the lookup.

use serde_json::{Value, json};

use super::done;
use super::fields::*;
use crate::server::Server;
use crate::webhook::Webhook;
use crate::{Page, PageState};

fn order_id(body: Value) -> Result<String> {
    Fields::read(body, |f| f.required("orderId", TEXT))
}

pub(super) fn use_pages(server: &mut Server, body: Value) -> Result<Value> {
    server.shop.uses_pages = Fields::read(body, |f| f.required("on", FLAG))?;
    done()
}

pub(super) fn pages(server: &mut Server, _: Value) -> Result<Value> {
    let describe = |Page { id, order_id, url, state }: &Page| json!({ "id": id, "orderId": order_id, "url": url, "state": state.to_string() });
    Ok(server.shop.pages.iter().map(describe).collect())
}

pub(super) fn complete_page(server: &mut Server, body: Value) -> Result<Value> {
    server.shop.end_latest_page(&order_id(body)?, PageState::Paid)?;
    done()
}

pub(super) fn fail_page(server: &mut Server, body: Value) -> Result<Value> {
    server.shop.end_latest_page(&order_id(body)?, PageState::Failed)?;
    done()
}

pub(super) fn webhooks(server: &mut Server, body: Value) -> Result<Value> {
    let url = Fields::read(body, |f| f.optional("url", TEXT))?;
    server.shop.webhook = url.as_deref().map(Webhook::to).transpose()?;
    done()
}

pub(super) fn cancel_order(server: &mut Server, body: Value) -> Result<Value> {
    let (id, status) =
        Fields::read(body, |f| Ok((f.required("orderId", TEXT)?, f.required("status", STATUS)?)))?;
    server.shop.cancel_order(&id, status)?;
    done()
}

pub(super) fn transfer(server: &mut Server, body: Value) -> Result<Value> {
    server.shop.pay_by_transfer(&order_id(body)?)?;
    done()
}

pub(super) fn leave_processing(server: &mut Server, body: Value) -> Result<Value> {
    server.shop.leave_processing(&order_id(body)?)?;
    done()
}

pub(super) fn pay_in_part(server: &mut Server, body: Value) -> Result<Value> {
    server.shop.pay_in_part(&order_id(body)?)?;
    done()
}

pub(super) fn lag_lookups(server: &mut Server, body: Value) -> Result<Value> {
    server.shop.lookup_lag = Fields::read(body, |f| f.required("seconds", SECONDS))?;
    done()
}
