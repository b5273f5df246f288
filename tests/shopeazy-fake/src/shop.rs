//! The work itself, which knows nothing of keys: it does whatever it is asked, each time.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use http::{Method, StatusCode};
use serde_json::{Map, Value, json};
use uuid::Uuid;

use crate::cards::Cards;
use crate::clock::Clock;
use crate::endpoint::Rules;
use crate::orders::{Orders, PlacedOrder};
use crate::pages::{Page, Pages};
use crate::responder::Responders;
use crate::route::{self, Route};
use crate::samples::{self, Sample};
use crate::webhook::Webhook;
use crate::{Endpoint, Ledger, Order, OtherWrite, Payment, ProductUpdate, ReceivedRequest, Reply};

/// By store and product id.
pub(crate) type Products = HashMap<Vec<String>, Map<String, Value>>;

static BUILT_IN: LazyLock<[(Route, Work, Rules); 5]> = LazyLock::new(|| {
    [
        (route::CREATE_ORDER, Work::CreateOrder, Rules::STOREFRONT),
        (route::PAY_ORDER, Work::PayOrder, Rules::STOREFRONT),
        (route::READ_ORDER, Work::ReadOrder, Rules::STOREFRONT),
        (route::GET_PRODUCT, Work::GetProduct, Rules::MERCHANT),
        (route::UPDATE_PRODUCT, Work::UpdateProduct, Rules::MERCHANT),
    ]
    .map(|(route, work, rules)| (Route::parse(route).expect("a built-in route"), work, rules))
});

#[derive(Debug, Default)]
pub(crate) struct Shop {
    pub ledger: Ledger,
    pub endpoints: Vec<Endpoint>,
    /// Those that a test has served, oldest first.
    pub samples: Vec<Arc<Sample>>,
    pub responders: Responders,
    pub cards: Cards,
    pub orders: Orders,
    pub pages: Pages,
    pub uses_pages: bool,
    pub clock: Clock,
    /// A lookup sees an order as it was this long ago.
    pub lookup_lag: Duration,
    pub webhook: Option<Webhook>,
    /// The fake's own, for the links to its pages.
    pub base_url: String,
    /// While there are none, every product exists.
    seeded: Products,
    products: Products,
}

#[derive(Clone)]
enum Work {
    CreateOrder,
    PayOrder,
    ReadOrder,
    GetProduct,
    UpdateProduct,
    Added(Value),
    Sampled(Arc<Sample>),
}

/// The work that a request asks for.
pub(crate) struct Job {
    pub rules: Rules,
    work: Work,
    /// The values of the path's placeholders.
    ids: Vec<String>,
    /// For one of the fake's own routes: the response that the spec gives it.
    sample: Option<Arc<Sample>>,
}

impl Shop {
    /// The latest added endpoint comes first, and so hides any other of its route. Otherwise a route
    /// of the caller's own API comes first, and then the more exact one.
    pub(crate) fn job(&self, method: &Method, path: &str, is_merchant: bool) -> Option<Job> {
        for added in self.endpoints.iter().rev() {
            if let Some(ids) = added.route.matches(method, path) {
                let work = Work::Added(added.answer.clone());
                return Some(Job { rules: added.rules, work, ids, sample: None });
            }
        }
        let rank =
            |route: &Route, rules: Rules| (rules.is_merchant == is_merchant, route.exactness());
        // Of several that rank the same, this is the last one served.
        let sample = self
            .all_samples()
            .filter(|sample| sample.route.matches(method, path).is_some())
            .max_by_key(|sample| rank(&sample.route, sample.rules));
        let sample_rank = sample.map(|sample| rank(&sample.route, sample.rules));
        for (route, work, rules) in BUILT_IN.iter() {
            let Some(ids) = route.matches(method, path) else { continue };
            let own_rank = Some(rank(route, *rules));
            if own_rank >= sample_rank {
                let sample = sample.filter(|_| own_rank == sample_rank).cloned();
                return Some(Job { rules: *rules, work: work.clone(), ids, sample });
            }
        }
        let sample = Arc::clone(sample?);
        Some(Job {
            rules: sample.rules,
            work: Work::Sampled(sample),
            ids: Vec::new(),
            sample: None,
        })
    }

    /// Reads a route that some request could reach.
    pub(crate) fn known_route(&self, text: &str) -> Result<Route, String> {
        let route = Route::parse(text)?;
        if self.job(&route.method, &route.path, false).is_none() {
            let known = BTreeSet::from_iter(self.routes().map(Route::to_string));
            let known = Vec::from_iter(known);
            return Err(format!("the fake has no route {text:?}; it has {known:?}"));
        }
        Ok(route)
    }

    pub(crate) fn seed(&mut self, ids: Vec<String>, fields: Map<String, Value>) {
        self.products.insert(ids.clone(), fields.clone());
        self.seeded.insert(ids, fields);
    }

    /// Undoes every write.
    pub(crate) fn reset(&mut self) {
        self.ledger = Ledger::default();
        self.orders.clear();
        self.pages = Pages::default();
        self.cards.reset();
        self.products.clone_from(&self.seeded);
    }

    /// Whether this is a payment for an order that the store does not have.
    pub(crate) fn lacks_order(&self, job: &Job, token: &str) -> bool {
        matches!(job.work, Work::PayOrder)
            && self.orders.get(&job.ids[0]).is_none_or(|order| order.store_key != token)
    }

    /// A write is done if its reply is a 2xx, which a responder has the last word on.
    pub(crate) fn work(&mut self, job: Job, request: &ReceivedRequest, token: &str) -> Reply {
        let body = request.json();
        let mut usual = self.usual_reply(&job, request, &body, token);
        let needs_page = self.uses_pages && matches!(job.work, Work::PayOrder);
        let page = needs_page.then(|| Page::new(&self.base_url, &job.ids[0]));
        if let Some(page) = page.as_ref().filter(|_| usual.status.is_success()) {
            usual.body = json!({ "status": "created", "redirectUrl": page.url });
        }
        if let Some(sample) = job.sample.as_ref().filter(|_| usual.status.is_success()) {
            usual = sample.complete(usual);
        }
        let reply = self.responders.apply(request, usual);
        if !reply.status.is_success() || request.method == Method::GET {
            return reply;
        }
        let (key, ids) = (request.key().map(str::to_owned), &job.ids);
        match job.work {
            Work::CreateOrder => {
                let usual_id = self.next_order_id(&job);
                let id = reply.body["id"].as_str().or(usual_id.as_str());
                let id = id.map_or_else(|| usual_id.to_string(), str::to_owned);
                let order = PlacedOrder::of(token);
                self.orders.insert(id.clone(), order);
                self.ledger.orders.push(Order { id, store_key: token.to_owned(), key, body });
            }
            Work::PayOrder => {
                let (order_id, store_key) = (ids[0].clone(), token.to_owned());
                let payment = Payment { order_id, store_key, key, body };
                match page {
                    Some(page) => {
                        self.pages.open(page, payment);
                        self.note_status(&ids[0]);
                    }
                    None => self.take_money(payment),
                }
            }
            Work::UpdateProduct => {
                let (store_id, product_id) = (ids[0].clone(), ids[1].clone());
                let changes = body.as_object().cloned().unwrap_or_default();
                self.products.entry(job.ids).or_default().extend(changes);
                self.ledger.product_updates.push(ProductUpdate { store_id, product_id, key, body });
            }
            Work::ReadOrder | Work::GetProduct | Work::Added(_) | Work::Sampled(_) => {
                let ReceivedRequest { method, path, body, .. } = request.clone();
                self.ledger.other_writes.push(OtherWrite { method, path, key, body });
            }
        }
        reply
    }

    fn usual_reply(
        &mut self,
        job: &Job,
        request: &ReceivedRequest,
        body: &Value,
        token: &str,
    ) -> Reply {
        match (&job.work, body.as_object()) {
            (Work::Added(answer), _) if request.method == Method::GET => {
                Reply::new(StatusCode::OK, answer.clone())
            }
            (Work::Added(answer), _) => Reply::new(StatusCode::CREATED, answer.clone()),
            (Work::Sampled(sample), _) => sample.reply(request),
            (Work::GetProduct, _) => self.product(&job.ids, &Map::new()),
            (Work::ReadOrder, _) => match self.order_status(&job.ids[0]) {
                Some(status) => {
                    Reply::new(StatusCode::OK, json!({ "id": job.ids[0], "status": status }))
                }
                None => no_such_order(),
            },
            (_, None) => Reply::invalid("The body must be a JSON object."),
            (Work::UpdateProduct, Some(changes)) => self.product(&job.ids, changes),
            (Work::CreateOrder, _) if !is_order(body) => Reply::invalid(
                "An order needs a customer's name, and lines with a quantity of 1 or more.",
            ),
            (Work::CreateOrder, _) => Reply::new(
                StatusCode::CREATED,
                json!({ "id": self.next_order_id(job), "accessToken": Uuid::new_v4().simple().to_string() }),
            ),
            (Work::PayOrder, _) if self.lacks_order(job, token) => no_such_order(),
            (Work::PayOrder, _) if let Some(status) = self.orders[&job.ids[0]].refusal => {
                Reply::error(status, "fake_order_cancelled", "The order was cancelled.")
            }
            (Work::PayOrder, _) if self.cards.declines(body) => Reply::error(
                StatusCode::PAYMENT_REQUIRED,
                "card_declined",
                "The card was declined.",
            ),
            // No field of a payment is known. This one only tells two responses apart.
            (Work::PayOrder, _) => Reply::new(
                StatusCode::OK,
                json!({ "fakePaymentNumber": self.ledger.payments.len() + 1 }),
            ),
        }
    }

    fn product(&self, ids: &[String], changes: &Map<String, Value>) -> Reply {
        if !self.seeded.is_empty() && !self.seeded.contains_key(ids) {
            return Reply::uncoded(StatusCode::NOT_FOUND, "This store has no such product.");
        }
        let mut product = self.products.get(ids).cloned().unwrap_or_default();
        product.extend(changes.clone());
        Reply::new(StatusCode::OK, product.into()).with_field("id", ids[1].as_str())
    }

    /// `order_1`, or just 1 if the spec's ids are numbers.
    fn next_order_id(&self, job: &Job) -> Value {
        let number = self.ledger.orders.len() + 1;
        match &job.sample {
            Some(sample) if sample.has_numeric_id() => json!(number),
            _ => json!(format!("order_{number}")),
        }
    }

    fn all_samples(&self) -> impl Iterator<Item = &Arc<Sample>> {
        samples::STOCK.iter().chain(&self.samples)
    }

    fn routes(&self) -> impl Iterator<Item = &Route> {
        let added = self.endpoints.iter().map(|added| &added.route);
        let sampled = self.all_samples().map(|sample| &sample.route);
        added.chain(sampled).chain(BUILT_IN.iter().map(|(route, ..)| route))
    }
}

pub(crate) fn no_such_order() -> Reply {
    Reply::uncoded(StatusCode::NOT_FOUND, "This store has no such order.")
}

fn is_order(body: &Value) -> bool {
    let is_count = |number: f64| number >= 1.0 && number.fract() == 0.0;
    let is_line = |line: &Value| {
        line["itemId"].is_string() && line["quantity"].as_f64().is_some_and(is_count)
    };
    let has_lines =
        body["lines"].as_array().is_some_and(|l| !l.is_empty() && l.iter().all(is_line));
    has_lines && body["customer"]["name"].is_string()
}
