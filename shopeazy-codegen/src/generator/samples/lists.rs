//! A sample that is the one page of a list.

use serde::Serialize;
use serde_json::{Value, json};

use super::values::{Detail, Sampler};
use crate::generator::lists::follow;
use crate::generator::model::{By, Field, Models, Operation, Paging, Type};

/// What the fake needs to make any later page empty.
#[derive(Serialize)]
pub struct List<'a> {
    /// A JSON Pointer to the array.
    items: &'a str,
    /// The query parameter that asks for a later page.
    #[serde(skip_serializing_if = "str::is_empty")]
    parameter: &'a str,
    /// Its value for the first page, unless it is a cursor.
    #[serde(skip_serializing_if = "Option::is_none")]
    first: Option<u64>,
}

/// Gives `body` one item, and makes it say that no page follows.
pub fn make_only_page<'a>(
    body: &mut Value,
    operation: &'a Operation,
    sampler: &mut Sampler<'a>,
) -> Option<List<'a>> {
    let (page, paging) = (operation.received_type()?, operation.paging.as_ref()?);
    // The objects around the items may be optional, and so not there yet.
    for (end, _) in paging.items.match_indices('/').skip(1) {
        let wrapper = &paging.items[..end];
        if !body.pointer(wrapper).is_some_and(Value::is_object) {
            let (ty, _) = follow(page, wrapper, sampler.models)?;
            set(body, wrapper, sampler.value(ty, wrapper, Detail::Required)?)?;
        }
    }
    let (item, place) = (&operation.listed.as_ref()?.item, format!("{}/0", paging.items));
    let item = sampler.value(item.without_null(), &place, Detail::WithOptionalScalars)?;
    set(body, &paging.items, json!([item]))?;
    say_that_it_ends(body, page, paging, sampler.models);

    let first = match paging.by {
        By::Page => Some(paging.first.unwrap_or(1)),
        By::Offset => Some(0),
        _ => None,
    };
    Some(List { items: &paging.items, parameter: &paging.parameter, first })
}

fn say_that_it_ends(body: &mut Value, page: &Type, paging: &Paging, models: &Models) {
    for (name, pointer) in paging.hints() {
        match (name, body.pointer_mut(pointer)) {
            ("has_more", Some(flag @ Value::Bool(_))) => *flag = json!(false),
            ("current_page", Some(number @ Value::Number(_))) => {
                *number = json!(paging.first.unwrap_or(1));
            }
            (_, Some(total @ Value::Number(_))) => *total = json!(1),
            _ => {}
        }
    }
    let Some(pointer) = paging.next.as_ref().filter(|_| paging.by != By::LastItem) else { return };
    let takes_null = field_at(page, pointer, models).is_some_and(Field::takes_null);
    match body.pointer_mut(pointer) {
        Some(Value::Array(links)) => links.clear(),
        Some(next) if takes_null => *next = Value::Null,
        Some(Value::String(next)) => next.clear(),
        // A number that must be there leads to an empty page, which ends the list too.
        _ => {}
    }
}

fn field_at<'a>(ty: &'a Type, pointer: &str, models: &'a Models) -> Option<&'a Field> {
    let (owner, name) = split(pointer)?;
    let (owner, _) = follow(ty, owner, models)?;
    models[owner.model()?].field(&name)
}

/// `None` if there is no object to hold it.
fn set(body: &mut Value, pointer: &str, value: Value) -> Option<()> {
    match split(pointer) {
        Some((owner, name)) => drop(body.pointer_mut(owner)?.as_object_mut()?.insert(name, value)),
        None => *body = value,
    }
    Some(())
}

/// The pointer to a field's owner, and the field's name.
fn split(pointer: &str) -> Option<(&str, String)> {
    let (owner, step) = pointer.rsplit_once('/')?;
    Some((owner, step.replace("~1", "/").replace("~0", "~")))
}
