//! The sample responses that the generator makes from a spec. `docs/internals/fake.md` has their
//! format.

use std::sync::{Arc, LazyLock};

use http::StatusCode;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::endpoint::Rules;
use crate::route::Route;
use crate::{ReceivedRequest, Reply};

/// Those of the stock clients, which `cargo xtask generate` writes.
pub(crate) static STOCK: LazyLock<Vec<Arc<Sample>>> = LazyLock::new(|| {
    let files =
        [include_str!("generated/storefront.json"), include_str!("generated/merchant.json")];
    files.into_iter().flat_map(|json| read(json).expect("the stock samples")).collect()
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Samples {
    api: Api,
    operations: Vec<Operation>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Api {
    Storefront,
    Merchant,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Operation {
    method: String,
    path: String,
    keyed: bool,
    status: u16,
    /// The spec allows any other 2xx too.
    #[serde(default)]
    any_success: bool,
    body: Value,
    /// JSON Pointers to the fields that name a union's case.
    #[serde(default)]
    tags: Vec<String>,
    /// The top-level fields that may be absent, or `null`.
    #[serde(default)]
    optional: Vec<String>,
    /// The other top-level fields that may be `null`.
    #[serde(default)]
    nullable: Vec<String>,
    list: Option<List>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct List {
    /// A JSON Pointer to the array.
    items: String,
    /// The query parameter that asks for a later page.
    parameter: Option<String>,
    /// Its value for the first page, unless it is a cursor.
    first: Option<u64>,
}

/// One operation, and what it responds with.
#[derive(Debug)]
pub(crate) struct Sample {
    pub route: Route,
    pub rules: Rules,
    status: StatusCode,
    operation: Operation,
}

pub(crate) fn read(json: &str) -> Result<Vec<Arc<Sample>>, String> {
    let Samples { api, operations } = serde_json::from_str(json).map_err(|why| {
        format!("these are not the SAMPLES of this version of shopeazy-codegen: {why}")
    })?;
    let sample = |operation: Operation| {
        let route = Route::parse(&format!("{} {}", operation.method, operation.path))?;
        let status = StatusCode::from_u16(operation.status).ok().filter(StatusCode::is_success);
        let status = status.ok_or_else(|| format!("the status of {route} must be a 2xx"))?;
        let rules = Rules { is_merchant: api == Api::Merchant, honours_keys: operation.keyed };
        Ok(Arc::new(Sample { route, rules, status, operation }))
    };
    operations.into_iter().map(sample).collect()
}

impl Sample {
    /// The sample as it is, or with no items if a later page is asked for.
    pub(crate) fn reply(&self, request: &ReceivedRequest) -> Reply {
        let mut body = self.operation.body.clone();
        if let Some(list) = &self.operation.list
            && list.is_past_first_page(request)
            && let Some(items) = body.pointer_mut(&list.items)
        {
            *items = json!([]);
        }
        Reply::new(self.status, body)
    }

    pub(crate) fn has_numeric_id(&self) -> bool {
        self.operation.body["id"].is_number()
    }

    /// A success of one of the fake's own routes, with all else that its type requires.
    pub(crate) fn complete(&self, own: Reply) -> Reply {
        let Operation { any_success, body, optional, .. } = &self.operation;
        let mut body = self.laid_over(body, &own.body, "").unwrap_or_else(|| body.clone());
        // These routes have state, so an optional field that was never set is not there.
        if let Value::Object(fields) = &mut body {
            fields.retain(|name, _| !optional.contains(name) || own.body.get(name).is_some());
        }
        Reply { status: if *any_success { own.status } else { self.status }, body, ..own }
    }

    /// `own`, with what it lacks taken from `sample`. `None` if its type does not fit at `place`.
    fn laid_over(&self, sample: &Value, own: &Value, place: &str) -> Option<Value> {
        match (sample, own) {
            _ if self.operation.tags.iter().any(|tag| tag == place) => None,
            (Value::Object(sample), Value::Object(own)) => Some(self.merged(sample, own, place)),
            (Value::Array(sample), Value::Array(own)) => {
                let (sample, place) =
                    (sample.first().unwrap_or(&Value::Null), format!("{place}/0"));
                own.iter().map(|item| self.laid_over(sample, item, &place)).collect()
            }
            (Value::Number(sample), Value::Number(number)) => {
                (sample.is_f64() || !number.is_f64()).then(|| own.clone())
            }
            // A `null` in the sample says nothing of the type.
            (Value::Null, _)
            | (Value::Bool(_), Value::Bool(_))
            | (Value::String(_), Value::String(_)) => Some(own.clone()),
            (_, Value::Null) if self.takes_null(place) => Some(Value::Null),
            _ => None,
        }
    }

    fn merged(&self, sample: &Map<String, Value>, own: &Map<String, Value>, place: &str) -> Value {
        let mut fields = sample.clone();
        for (name, value) in own {
            let sample = sample.get(name).unwrap_or(&Value::Null);
            if let Some(value) = self.laid_over(sample, value, &format!("{place}/{name}")) {
                fields.insert(name.clone(), value);
            }
        }
        fields.into()
    }

    fn takes_null(&self, place: &str) -> bool {
        let mut names = self.operation.optional.iter().chain(&self.operation.nullable);
        names.any(|name| place.strip_prefix('/') == Some(name))
    }
}

impl List {
    fn is_past_first_page(&self, request: &ReceivedRequest) -> bool {
        let asked = self.parameter.as_ref().and_then(|name| request.query_param(name));
        match (asked, self.first) {
            (Some(number), Some(first)) => number.parse().is_ok_and(|number: u64| number > first),
            (Some(cursor), None) => !cursor.is_empty(),
            (None, _) => false,
        }
    }
}
