//! Other names for something whose own is taken, from where it stands and what sets it apart.

use std::collections::HashMap;
use std::mem::discriminant;

use super::words;
use crate::generator::model::{Api, Case, Flow, ModelId, Models, Operation, Shape, Type, Usage};

pub fn of_method(operation: &Operation) -> Vec<String> {
    let Operation { name, resource, method, path, .. } = operation;
    let name = &name.text;
    let tag = (!words(name).starts_with(&words(&resource.text)))
        .then(|| format!("{} {name}", resource.text));
    let last =
        path.rsplit('/').find(|segment| !segment.contains('{') && !words(segment).is_empty());
    let last = last
        .filter(|last| !words(name).ends_with(&words(last)))
        .map(|last| format!("{name} {last}"));
    [tag, last, Some(format!("{name} {method}"))].into_iter().flatten().collect()
}

pub fn of_case(case: &Case, rival: &Case, models: &Models) -> Vec<String> {
    let name = &case.name.text;
    let model = |case: &Case| case.ty.leaves().first()?.model();
    let Some(id) = model(case) else { return Vec::new() };
    let traits = model(rival).map(|rival| what_sets_apart(id, rival, models)).unwrap_or_default();
    let own = models[id].is_component().then(|| format!("{} {name}", models[id].name.text));
    own.into_iter().chain(traits.iter().map(|it| format!("{name} {it}"))).collect()
}

/// Where each model is used.
pub struct Uses<'a> {
    models: &'a Models,
    usage: Usage,
    /// The names of the models and operations that hold it.
    holders: HashMap<ModelId, Vec<&'a str>>,
}

impl<'a> Uses<'a> {
    pub fn of(api: &'a Api) -> Self {
        let mut holders: HashMap<_, Vec<_>> = HashMap::new();
        let mut hold = |name: &'a str, ty: &Type| {
            for id in ty.leaves().into_iter().filter_map(Type::model) {
                holders.entry(id).or_default().push(name);
            }
        };
        for operation in &api.operations {
            let errors = operation.errors.iter().filter_map(|error| error.ty.as_ref());
            let types = operation.sent_types().chain(operation.received_type()).chain(errors);
            types.for_each(|ty| hold(operation.name.text.trim_start_matches("r#"), ty));
        }
        for model in api.emitted.iter().map(|(id, _)| &api.models[*id]) {
            model.types().for_each(|ty| hold(&model.name.text, ty));
        }
        Self { models: &api.models, usage: Usage::of(api), holders }
    }

    pub fn of_model(&self, id: ModelId, rival: ModelId) -> Vec<String> {
        let (model, name) = (&self.models[id], words(&self.models[id].name.text));
        let after = |end: &String| format!("{} {end}", name.join(" "));
        let way =
            match (self.usage.includes(id, Flow::Sent), self.usage.includes(id, Flow::Received)) {
                _ if !model.is_component() || matches!(model.shape, Shape::Enum(_)) => None,
                (true, false) => Some("request".to_owned()),
                (false, true) => Some("response".to_owned()),
                _ => None,
            };
        let holders = self.holders.get(&id).into_iter().flatten().map(|holder| words(holder));
        // `Basket` and `BasketLine` give nothing new, and `Quote` and `Line` give `QuoteLine`.
        let by_holder = holders.filter(|holder| !name.starts_with(holder)).map(|mut holder| {
            holder.retain(|word| !name.contains(word));
            [&holder[..], &name].concat().join(" ")
        });
        let kind = match model.shape {
            Shape::Struct(_) => "object",
            Shape::Enum(_) => "kind",
            Shape::Union(_) => "choice",
        };
        let mut endings = what_sets_apart(id, rival, self.models);
        endings.push(kind.to_owned());
        endings.extend(model.fields().iter().map(|field| format!("with {}", field.json)));
        let way = way.filter(|way| name.last() != Some(way));
        way.iter().map(after).chain(by_holder).chain(endings.iter().map(after)).collect()
    }
}

/// The fields or values that only one of two models has, as the end of a name for the first.
fn what_sets_apart(id: ModelId, rival: ModelId, models: &Models) -> Vec<String> {
    let parts = |id: ModelId| -> Vec<&String> {
        match &models[id].shape {
            Shape::Struct(shape) => shape.fields.iter().map(|field| &field.json).collect(),
            Shape::Enum(values) => values.iter().map(|value| &value.text).collect(),
            Shape::Union(union) => union.cases.iter().flat_map(|case| &case.tags).collect(),
        }
    };
    if discriminant(&models[id].shape) != discriminant(&models[rival].shape) {
        return Vec::new();
    }
    let (own, other) = (parts(id), parts(rival));
    let with = own.iter().filter(|it| !other.contains(it)).map(|it| format!("with {it}"));
    with.chain(other.iter().filter(|it| !own.contains(it)).map(|it| format!("without {it}")))
        .collect()
}
