//! The routes under `/_fake/`, by which another process does what a Rust test does with methods.
//!
//! Each reads its whole body before it changes anything.

mod fields;
mod payments;

use http::StatusCode;
use serde_json::{Map, Value, json};

use self::fields::*;
use crate::cards::Cards;
use crate::fault::{INJECTED, Scripted};
use crate::rate_limit::Limiter;
use crate::route::{Route, is_lookup};
use crate::server::Server;
use crate::{Endpoint, Fault, Method, Owner, RateLimit, ReceivedRequest, Reply, samples};

type Action = fn(&mut Server, Value) -> Result<Value>;

const ROUTES: [(&str, Action); 26] = [
    ("GET /_fake/ledger", ledger),
    ("GET /_fake/requests", requests),
    ("POST /_fake/faults", faults),
    ("POST /_fake/random-faults", random_faults),
    ("POST /_fake/rate-limit", rate_limit),
    ("POST /_fake/responses", responses),
    ("POST /_fake/endpoints", endpoints),
    ("POST /_fake/serve", serve),
    ("POST /_fake/products", products),
    ("POST /_fake/tokens", tokens),
    ("POST /_fake/outage", outage),
    ("POST /_fake/cards", cards),
    ("POST /_fake/payment-pages", payments::use_pages),
    ("GET /_fake/pages", payments::pages),
    ("POST /_fake/complete-page", payments::complete_page),
    ("POST /_fake/fail-page", payments::fail_page),
    ("POST /_fake/webhooks", payments::webhooks),
    ("POST /_fake/cancel-order", payments::cancel_order),
    ("POST /_fake/transfer", payments::transfer),
    ("POST /_fake/leave-processing", payments::leave_processing),
    ("POST /_fake/pay-in-part", payments::pay_in_part),
    ("POST /_fake/lag-lookups", payments::lag_lookups),
    ("POST /_fake/order-first", order_first),
    ("POST /_fake/cors", cors),
    ("POST /_fake/clock", clock),
    ("POST /_fake/reset", reset),
];

/// `None` unless the request is for these routes.
pub(crate) fn handle(server: &mut Server, request: &ReceivedRequest) -> Option<Reply> {
    if request.path.split('/').nth(1) != Some("_fake") || is_lookup(&request.path) {
        return None;
    }
    // A browser sends a plain POST without asking first, so leaving CORS out would not be enough.
    if request.headers.contains_key("origin") {
        return Some(Reply::uncoded(StatusCode::FORBIDDEN, "A web page cannot control the fake."));
    }
    Some(match run(server, request) {
        Ok(body) => Reply::new(StatusCode::OK, body),
        Err(mistake) => Reply::error(StatusCode::BAD_REQUEST, "bad_control_request", &mistake),
    })
}

fn run(server: &mut Server, request: &ReceivedRequest) -> Result<Value> {
    let route = format!("{} {}", request.method, request.path);
    let (_, action) = ROUTES.iter().find(|(known, _)| *known == route).ok_or_else(|| {
        format!("there is no {route:?}; the routes are {:?}", ROUTES.map(|(known, _)| known))
    })?;
    let body = match request.body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&request.body) {
        [] => json!({}),
        body => {
            serde_json::from_slice(body).map_err(|why| format!("the body is not JSON: {why}"))?
        }
    };
    action(server, body)
}

fn done() -> Result<Value> {
    Ok(json!({}))
}

fn ledger(server: &mut Server, _: Value) -> Result<Value> {
    let ledger = &server.shop.ledger;
    let orders = ledger
        .orders
        .iter()
        .map(|o| json!({ "id": o.id, "storeKey": o.store_key, "key": o.key, "body": o.body }));
    let payments = ledger.payments.iter().map(
        |p| json!({ "orderId": p.order_id, "storeKey": p.store_key, "key": p.key, "body": p.body }),
    );
    let updates = ledger.product_updates.iter().map(
        |u| json!({ "storeId": u.store_id, "productId": u.product_id, "key": u.key, "body": u.body }),
    );
    let others = ledger.other_writes.iter().map(|w| {
        let body = String::from_utf8_lossy(&w.body);
        json!({ "method": w.method.as_str(), "path": w.path, "key": w.key, "body": body })
    });
    Ok(json!({
        "orders": Value::from_iter(orders),
        "payments": Value::from_iter(payments),
        "productUpdates": Value::from_iter(updates),
        "otherWrites": Value::from_iter(others),
    }))
}

fn requests(server: &mut Server, _: Value) -> Result<Value> {
    let describe = |r: &ReceivedRequest| {
        let (method, body) = (r.method.as_str(), String::from_utf8_lossy(&r.body));
        json!({ "method": method, "path": r.path, "query": r.query, "key": r.key(), "body": body })
    };
    Ok(server.requests.iter().map(describe).collect())
}

fn faults(server: &mut Server, body: Value) -> Result<Value> {
    let list = if let Value::Array(list) = body { list } else { vec![body] };
    let read = |json| Fields::read(json, |fields| fault(server, fields));
    let faults: Vec<_> = list.into_iter().map(read).collect::<Result<_>>()?;
    server.faults.queue.extend(faults);
    done()
}

fn fault(server: &Server, fields: &mut Fields) -> Result<Scripted> {
    type Read = fn(&mut Fields) -> Result<Fault>;
    let choices: [(_, Read); _] = [
        ("lose_request", |_| Ok(Fault::LoseRequest)),
        ("lose_answer", |_| Ok(Fault::LoseAnswer)),
        ("stay_in_flight", |f| f.required("requests", COUNT).map(Fault::StayInFlight)),
        ("slow", |f| f.required("seconds", SECONDS).map(Fault::Slow)),
        ("key_store_down", |_| Ok(Fault::KeyStoreDown)),
        ("rate_limit", |f| f.required("seconds", SECONDS).map(Fault::RateLimit)),
        ("reject", |f| f.required("status", STATUS).map(Fault::Reject)),
        ("fail_after_work", |f| f.required("status", STATUS).map(Fault::FailAfterWork)),
        ("fail_and_forget", |f| f.required("status", STATUS).map(Fault::FailAndForget)),
        ("host_error", |f| f.required("status", STATUS).map(Fault::HostError)),
        ("error_page", |f| f.required("status", STATUS).map(Fault::ErrorPage)),
    ];
    let fault = fields.choice("fault", &choices)?(fields)?;
    let route =
        fields.optional("route", TEXT)?.map(|text| server.shop.known_route(&text)).transpose()?;
    let reply = match fault {
        Fault::Reject(status) | Fault::FailAfterWork(status) | Fault::FailAndForget(status) => {
            let code = fields.optional("code", TEXT)?;
            let message = fields.optional("message", TEXT)?.unwrap_or(INJECTED.into());
            Some(match code {
                Some(code) => Reply::error(status, &code, &message),
                None => Reply::uncoded(status, &message),
            })
        }
        _ => None,
    };
    Ok(Scripted { fault, route, reply })
}

fn random_faults(server: &mut Server, body: Value) -> Result<Value> {
    let share = Kind("a number from 0 to 1", |v| v.as_f64().filter(|v| (0.0..=1.0).contains(v)));
    let seed = Kind("a whole number, 0 or more", Value::as_u64);
    let (seed, share) =
        Fields::read(body, |f| Ok((f.required("seed", seed)?, f.required("share", share)?)))?;
    server.faults.random = Some((fastrand::Rng::with_seed(seed), share));
    done()
}

fn rate_limit(server: &mut Server, body: Value) -> Result<Value> {
    let (per_second, retry_after) = Fields::read(body, |f| {
        Ok((f.optional("perSecond", COUNT)?, f.optional("retryAfter", FLAG)?))
    })?;
    let limit = per_second.map(RateLimit::per_second);
    let limit =
        if retry_after == Some(false) { limit.map(RateLimit::without_retry_after) } else { limit };
    server.limiter = limit.map(Limiter::new);
    done()
}

fn responses(server: &mut Server, body: Value) -> Result<Value> {
    let wanted =
        |fields: &mut Fields, name| fields.optional(name, OBJECT).map(Option::unwrap_or_default);
    let (route, when_body, when_query, status, body, added) = Fields::read(body, |f| {
        let route = server.shop.known_route(&f.required("route", TEXT)?)?;
        let (when_body, when_query) = (wanted(f, "whenBody")?, wanted(f, "whenQuery")?);
        let (status, body) = (f.optional("status", STATUS)?, f.optional("body", ANY)?);
        Ok((route, when_body, when_query, status, body, wanted(f, "addFields")?))
    })?;
    if let Some((name, _)) = when_query.iter().find(|(_, value)| !value.is_string()) {
        return Err(format!("{name:?} in \"whenQuery\" must be a string"));
    }
    let respond = move |request: &ReceivedRequest, mut reply: Reply| {
        let has_query =
            |(name, value): (&String, &Value)| *value == json!(request.query_param(name));
        if has_fields(&request.json(), &when_body) && when_query.iter().all(has_query) {
            reply.status = status.unwrap_or(reply.status);
            reply.body = body.clone().unwrap_or(reply.body);
            if let Value::Object(fields) = &mut reply.body {
                fields.extend(added.clone());
            }
        }
        reply
    };
    server.shop.responders.all.push((route, Box::new(respond)));
    done()
}

fn has_fields(body: &Value, wanted: &Map<String, Value>) -> bool {
    wanted.iter().all(|(name, value)| match value {
        Value::Object(nested) => has_fields(&body[name], nested),
        value => body[name] == *value,
    })
}

fn endpoints(server: &mut Server, body: Value) -> Result<Value> {
    type New = fn(Method, String) -> Endpoint;
    let apis: [(_, New); _] =
        [("storefront", Endpoint::storefront), ("merchant", Endpoint::merchant)];
    let endpoint = Fields::read(body, |f| {
        let Route { method, path } = Route::parse(&f.required("route", TEXT)?)?;
        let endpoint = f.choice("api", &apis)?(method, path);
        let endpoint = f.optional("body", ANY)?.into_iter().fold(endpoint, Endpoint::answering);
        match (f.optional("honoursKeys", FLAG)?, f.optional("ignoresKeys", FLAG)?) {
            (None, None) => Ok(endpoint),
            (Some(true) | None, Some(false) | None) => Ok(endpoint.honouring_keys()),
            (Some(false) | None, Some(true) | None) => Ok(endpoint.ignoring_keys()),
            _ => Err(r#""honoursKeys" and "ignoresKeys" contradict each other"#.into()),
        }
    })?;
    server.shop.endpoints.push(endpoint);
    done()
}

fn serve(server: &mut Server, body: Value) -> Result<Value> {
    server.shop.samples.extend(samples::read(&body.to_string())?);
    done()
}

fn products(server: &mut Server, body: Value) -> Result<Value> {
    let (ids, fields) = Fields::read(body, |f| {
        let ids = vec![f.required("storeId", TEXT)?, f.required("productId", TEXT)?];
        Ok((ids, f.optional("fields", OBJECT)?.unwrap_or_default()))
    })?;
    server.shop.seed(ids, fields);
    done()
}

fn tokens(server: &mut Server, body: Value) -> Result<Value> {
    type Named = fn(String) -> Owner;
    let kinds: [(_, Option<Named>); _] = [
        ("person", Some(Owner::Person)),
        ("connection", Some(Owner::Connection)),
        ("revoked", None),
    ];
    let (token, owner) = Fields::read(body, |f| {
        let (token, kind) = (f.required("token", TEXT)?, f.choice("is", &kinds)?);
        Ok((token, kind.map(|owner| f.required("name", TEXT).map(owner)).transpose()?))
    })?;
    server.tokens.insert(token, owner);
    done()
}

fn outage(server: &mut Server, body: Value) -> Result<Value> {
    server.has_outage = Fields::read(body, |f| f.required("on", FLAG))?;
    done()
}

fn cards(server: &mut Server, body: Value) -> Result<Value> {
    type Add = fn(&mut Cards, String);
    let kinds: [(_, Add); _] = [("declined", Cards::decline), ("soft", Cards::decline_once)];
    let (text, add) =
        Fields::read(body, |f| Ok((f.required("text", TEXT)?, f.choice("is", &kinds)?)))?;
    add(&mut server.shop.cards, text);
    done()
}

fn order_first(server: &mut Server, body: Value) -> Result<Value> {
    server.looks_for_order_first = Fields::read(body, |f| f.required("on", FLAG))?;
    done()
}

fn cors(server: &mut Server, body: Value) -> Result<Value> {
    server.hides_headers = !Fields::read(body, |f| f.required("exposeHeaders", FLAG))?;
    done()
}

fn clock(server: &mut Server, body: Value) -> Result<Value> {
    server.shop.clock.advance(Fields::read(body, |f| f.required("advanceSeconds", SECONDS))?);
    done()
}

fn reset(server: &mut Server, body: Value) -> Result<Value> {
    match Fields::read(body, |f| f.optional("setUpToo", FLAG))? {
        Some(true) => server.reset_set_up_too(),
        _ => server.reset(),
    }
    done()
}
