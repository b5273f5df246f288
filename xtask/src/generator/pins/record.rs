//! Writing down an API as it is generated today.

use indexmap::{IndexMap, IndexSet};

use super::spelling::{BYTES, spell, spell_field};
use super::{CasePin, ModelPin, OperationPin, Pins};
use crate::generator::model::{Answer, Api, Model, Models, Operation, Safety, Shape, Tag, Type};

impl Pins {
    /// These pins' fixes, with all of `api` pinned.
    pub fn extended_to(&self, api: &Api) -> Self {
        let mut in_signatures = IndexSet::new();
        let signatures =
            api.operations.iter().flat_map(|it| it.sent_types().chain(it.received_type()));
        api.models.reach(signatures, &mut in_signatures);
        let others =
            api.notices().chain(&api.standalone).flat_map(Type::leaves).filter_map(Type::model);
        let unused: IndexSet<_> = others.filter(|id| !in_signatures.contains(id)).collect();
        let models = api.emitted.iter().map(|(id, _)| {
            let model = &api.models[*id];
            let schema =
                (unused.contains(id) && !model.place.is_empty()).then(|| model.place.clone());
            (model.name.text.clone(), ModelPin { schema, ..model_pin(model, &api.models) })
        });
        let mut operations = IndexMap::new();
        for operation in &api.operations {
            // The methods of a route are together, the oldest first.
            let is_successor = operation.first_released_as.is_some();
            let replaces = operations.pop_if(|_, _| is_successor).map(|(_, older)| Box::new(older));
            operations.insert(
                operation.route(),
                OperationPin { replaces, ..operation_pin(operation, api) },
            );
        }
        Self { fixes: self.fixes.clone(), operations, models: models.collect() }
    }
}

fn operation_pin(operation: &Operation, api: &Api) -> OperationPin {
    let spell = |ty| spell(ty, &api.models);
    let arguments = operation.arguments.iter().map(|argument| {
        (format!("{} {}", argument.location.name(), argument.wire_name), spell(&argument.ty))
    });
    OperationPin {
        name: operation.full_name(api.side),
        keyed: operation.safety == Safety::KeyedWrite,
        arguments: arguments.collect(),
        body: operation.body.as_ref().map(|body| body.ty.as_ref().map_or(BYTES.into(), spell)),
        params: operation.params.as_ref().map(spell),
        answer: match &operation.answer {
            Answer::Nothing => None,
            Answer::Bytes => Some(BYTES.into()),
            Answer::Json(ty) => Some(spell(ty)),
        },
        paging: operation.paging.clone(),
        replaces: None,
    }
}

fn model_pin(model: &Model, models: &Models) -> ModelPin {
    let mut pin = ModelPin::default();
    match &model.shape {
        Shape::Struct(shape) => {
            pin.new = Some(shape.new.clone());
            for field in &shape.fields {
                pin.fields.insert(field.json.clone(), spell_field(field, models));
                pin.filled.extend(field.filled.clone().map(|value| (field.json.clone(), value)));
            }
        }
        Shape::Enum(values) => {
            pin.values =
                Some(values.iter().map(|v| (v.text.clone(), v.name.text.clone())).collect());
        }
        Shape::Union(union) => {
            let cases = union.cases.iter().map(|case| {
                let pin = CasePin { ty: spell(&case.ty, models), tags: case.tags.clone() };
                (case.name.text.clone(), pin)
            });
            pin.cases = Some(cases.collect());
            pin.tag = Some(union.tag.clone()).filter(|tag| *tag != Tag::None);
        }
    }
    pin
}
