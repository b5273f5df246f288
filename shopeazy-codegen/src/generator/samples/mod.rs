//! `SAMPLES`: a response for each operation, which the fake can serve. `docs/internals/fake.md`
//! has the format.

mod lists;
mod values;

use serde::Serialize;
use serde_json::{Value, json};

use self::lists::List;
pub use self::values::Sampler;
use self::values::{Detail, Traits};
use super::model::{Api, Models, Note, Operation, Response, Safety, Shape, Tag, Type};

pub struct Samples {
    /// With an operation on each line.
    pub json: String,
    /// The operations that have no sample.
    pub warnings: Vec<Note>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Sample<'a> {
    method: &'a str,
    path: &'a str,
    /// Whether it deduplicates by `Idempotency-Key`.
    keyed: bool,
    status: u16,
    /// The spec allows any other 2xx too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    any_success: bool,
    body: Value,
    #[serde(flatten)]
    traits: Traits,
    #[serde(skip_serializing_if = "Option::is_none")]
    list: Option<List<'a>>,
}

pub fn samples(api: &Api) -> serde_json::Result<Samples> {
    let (mut lines, mut warnings) = (Vec::new(), Vec::new());
    for operation in &api.operations {
        let full = sample(operation, Sampler::filling_lists(&api.models));
        match full.or_else(|| sample(operation, Sampler::new(&api.models))) {
            Some(sample) => lines.push(format!("\n{}", serde_json::to_string(&sample)?)),
            None => warnings.push(Note::new(
                operation.route(),
                "its response's required fields never end, or are too many, so it has no sample",
            )),
        }
    }
    let json = format!(r#"{{"api":"{}","operations":[{}]}}"#, api.side.name(), lines.join(","));
    Ok(Samples { json: json + "\n", warnings })
}

fn sample<'a>(operation: &'a Operation, mut sampler: Sampler<'a>) -> Option<Sample<'a>> {
    let status = operation.status.unwrap_or(200);
    let mut body = match &operation.response {
        Response::Nothing | Response::Json(Type::Any) => json!({}),
        Response::Bytes => json!("sample"),
        Response::Json(ty) => {
            let ty = for_status(ty, status, sampler.models);
            sampler.value(ty.without_null(), "", Detail::WithOptionalScalars)?
        }
    };
    let list = match operation.listed {
        Some(_) => Some(lists::make_only_page(&mut body, operation, &mut sampler)?),
        None => None,
    };
    Some(Sample {
        method: &operation.method,
        path: &operation.path,
        keyed: operation.safety == Safety::KeyedWrite,
        status,
        any_success: operation.status.is_none(),
        body,
        traits: sampler.traits,
        list,
    })
}

/// The case that reads this status, if the response is a union by status.
fn for_status<'a>(ty: &'a Type, status: u16, models: &'a Models) -> &'a Type {
    match models.shape_of(ty) {
        Some(Shape::Union(union)) if union.tag == Tag::Status => {
            let case = union.cases.iter().find(|case| case.tags.contains(&status.to_string()));
            case.map_or(ty, |case| &case.ty)
        }
        _ => ty,
    }
}
