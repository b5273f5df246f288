//! Which operations page, and what their items are.

mod guess;

use std::collections::HashMap;

pub use guess::looks_paged;

use super::model::{
    Api, By, Listed, Location, Models, Note, Operation, Paging, Presence, Safety, Type,
};

/// Guesses the paging that no pin states, and checks the rest against the document.
pub fn settle_lists(api: &mut Api) {
    let mut item_of_page = HashMap::new();
    for operation in &mut api.operations {
        let is_stated = operation.paging.is_some();
        if !is_stated {
            operation.paging = guess::paging(operation, &api.models);
        }
        let Some(paging) = operation.paging.as_ref().filter(|it| it.by != By::None) else {
            continue;
        };
        let listed = check(paging, operation, &api.models).and_then(|listed| {
            // A response's type names its item, so all that share it must agree.
            let page = operation.received_type().map(|ty| ty.without_null().clone());
            match *item_of_page.entry(page).or_insert_with(|| listed.item.clone()) == listed.item {
                true => Ok(listed),
                false => Err("another operation lists other items in the same response".into()),
            }
        });
        match listed {
            Ok(listed) => operation.listed = Some(listed),
            Err(why) if is_stated => {
                let why = format!("its pinned paging does not fit: {why}");
                api.conflicts.insert(Note::new(operation.route(), why));
            }
            Err(_) => operation.paging = None,
        }
    }
}

fn check(paging: &Paging, operation: &Operation, models: &Models) -> Result<Listed, String> {
    let page = operation.received_type().filter(|_| operation.safety == Safety::Read);
    let page = page.ok_or("only a read with a JSON response can page")?;
    let own = (!matches!(paging.by, By::Url | By::Link)).then_some(&paging.parameter);
    for name in own.into_iter().chain(&paging.backward).chain(&paging.size) {
        if !operation.parameters().any(|it| it.is_at(Location::Query, name)) {
            return Err(format!("there is no query parameter {name:?}"));
        }
    }
    let find = |within, pointer: &str| {
        follow(within, pointer, models).ok_or(format!("the response has nothing at {pointer:?}"))
    };
    let (Type::List(item), may_be_missing) = find(page, &paging.items)? else {
        return Err(format!("the response has no array at {:?}", paging.items));
    };
    match (paging.by, &paging.next) {
        (By::Cursor | By::Url | By::Link, Some(next)) => drop(find(page, next)?),
        (By::LastItem, Some(next)) => drop(find(item, next)?),
        (By::Cursor | By::LastItem | By::Url | By::Link, None) => {
            return Err("a cursor, a URL or a link needs `next`".into());
        }
        _ => {}
    }
    paging.hints().try_for_each(|(_, pointer)| find(page, pointer).map(drop))?;
    Ok(Listed { item: (**item).clone(), may_be_missing })
}

/// The type at a JSON Pointer, and whether it may be missing.
pub fn follow<'a>(ty: &'a Type, pointer: &str, models: &'a Models) -> Option<(&'a Type, bool)> {
    let mut steps = pointer.split('/');
    steps.next().filter(|before_first| before_first.is_empty())?;
    let (ty, may_be_missing) = steps.try_fold((ty, false), |(ty, may_be_missing), step| {
        let owner = match ty.without_null() {
            Type::Any => return Some((ty, true)),
            Type::Map(values) => return Some((values, true)),
            other => other.model()?,
        };
        let field = models[owner].field(&step.replace("~1", "/").replace("~0", "~"))?;
        let is_sure = field.presence == Presence::Required && !matches!(ty, Type::OrNull(_));
        Some((&field.ty, may_be_missing || !is_sure))
    })?;
    Some((ty.without_null(), may_be_missing))
}
