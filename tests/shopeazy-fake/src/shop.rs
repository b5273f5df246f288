//! The work itself, which knows nothing of keys: it does whatever it is asked, each time.

use std::collections::HashMap;

use http::{Method, StatusCode};
use serde_json::{Map, Value, json};
use uuid::Uuid;

use crate::endpoint::Rules;
use crate::reply::Reply;
use crate::{Endpoint, Ledger, Order, OtherWrite, Payment, ProductUpdate, ReceivedRequest};

const PRODUCT: &str = "/v1/stores/{storeId}/products/{productId}";

#[derive(Debug, Default)]
pub(crate) struct Shop {
    pub ledger: Ledger,
    pub endpoints: Vec<Endpoint>,
    /// The store key that placed each order.
    order_owners: HashMap<String, String>,
    products: HashMap<[String; 2], Map<String, Value>>,
}

pub(crate) enum Route {
    CreateOrder,
    PayOrder([String; 1]),
    GetProduct([String; 2]),
    UpdateProduct([String; 2]),
    Added { answer: Value },
}

impl Shop {
    pub(crate) fn route(&self, request: &ReceivedRequest) -> Option<(Route, Rules)> {
        let added =
            self.endpoints.iter().rev().find(|e| request.matches(&e.method, &e.path).is_some());
        Some(if let Some(endpoint) = added {
            (Route::Added { answer: endpoint.answer.clone() }, endpoint.rules)
        } else if request.matches(&Method::POST, "/v1/store/orders").is_some() {
            (Route::CreateOrder, Rules::STOREFRONT)
        } else if let Some(ids) = request.matches(&Method::POST, "/v1/store/orders/{id}/pay") {
            (Route::PayOrder(ids.try_into().ok()?), Rules::STOREFRONT)
        } else if let Some(ids) = request.matches(&Method::GET, PRODUCT) {
            (Route::GetProduct(ids.try_into().ok()?), Rules::MERCHANT)
        } else {
            (
                Route::UpdateProduct(request.matches(&Method::PATCH, PRODUCT)?.try_into().ok()?),
                Rules::MERCHANT,
            )
        })
    }

    pub(crate) fn work(&mut self, route: Route, request: &ReceivedRequest, token: &str) -> Reply {
        let key = request.key().map(str::to_owned);
        let fields = serde_json::from_slice::<Map<String, Value>>(&request.body);
        match (route, fields) {
            (Route::Added { answer }, _) if request.method == Method::GET => {
                Reply::new(StatusCode::OK, answer)
            }
            (Route::Added { answer }, _) => {
                let ReceivedRequest { method, path, body, .. } = request.clone();
                self.ledger.other_writes.push(OtherWrite { method, path, key, body });
                Reply::new(StatusCode::CREATED, answer)
            }
            (Route::GetProduct(ids), _) => self.product(ids, Map::new()),
            (_, Err(_)) => Reply::invalid("The body must be a JSON object."),
            (Route::CreateOrder, Ok(fields)) => self.create_order(fields.into(), key, token),
            (Route::PayOrder([id]), _)
                if self.order_owners.get(&id).is_none_or(|owner| owner != token) =>
            {
                Reply::uncoded(StatusCode::NOT_FOUND, "This store has no such order.")
            }
            (Route::PayOrder([order_id]), Ok(fields)) => {
                self.ledger.payments.push(Payment { order_id, key, body: fields.into() });
                // No field of a payment is known. This one only tells two answers apart.
                Reply::new(
                    StatusCode::OK,
                    json!({ "fakePaymentNumber": self.ledger.payments.len() }),
                )
            }
            (Route::UpdateProduct(ids), Ok(fields)) => {
                let [store_id, product_id] = ids.clone();
                let body = fields.clone().into();
                self.ledger.product_updates.push(ProductUpdate { store_id, product_id, key, body });
                self.product(ids, fields)
            }
        }
    }

    fn create_order(&mut self, body: Value, key: Option<String>, store_key: &str) -> Reply {
        let is_line =
            |line: &Value| line["itemId"].is_string() && line["quantity"].as_u64() > Some(0);
        let has_lines =
            body["lines"].as_array().is_some_and(|l| !l.is_empty() && l.iter().all(is_line));
        if !has_lines || !body["customer"]["name"].is_string() {
            return Reply::invalid(
                "An order needs a customer's name, and lines with a quantity of 1 or more.",
            );
        }
        let id = format!("order_{}", self.ledger.orders.len() + 1);
        self.order_owners.insert(id.clone(), store_key.to_owned());
        self.ledger.orders.push(Order { id: id.clone(), key, body });
        Reply::new(
            StatusCode::CREATED,
            json!({ "id": id, "accessToken": Uuid::new_v4().simple().to_string() }),
        )
    }

    fn product(&mut self, ids: [String; 2], changes: Map<String, Value>) -> Reply {
        let id = ids[1].clone();
        let product = self.products.entry(ids).or_default();
        product.extend(changes);
        product.insert("id".into(), id.into());
        Reply::new(StatusCode::OK, product.clone().into())
    }
}
