//! What can only be said of a union once every struct has its fields.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use crate::generator::model::{Api, ModelId, Models, Name, Note, Shape, Tag, Type, Union};

pub fn settle_unions(api: &mut Api) {
    let mut graph = DiGraphMap::<ModelId, ()>::new();
    for id in api.models.ids().filter(|id| matches!(api.models[*id].shape, Shape::Union(_))) {
        graph.add_node(id);
        for case in api.models[id].cases().iter().filter_map(|case| case.ty.model()) {
            graph.add_edge(id, case, ());
        }
    }
    // Inner unions come first, so an outer one can use their tags.
    let mut tag_fields = HashMap::new();
    for group in kosaraju_scc(&graph) {
        for &id in &group {
            let Shape::Union(mut union) = api.models[id].shape.clone() else { continue };
            for case in &mut union.cases {
                if case.ty.model().is_some_and(|inner| group.contains(&inner)) {
                    case.ty = Type::Any;
                    let why = "it is one of its own cases, so decoding it would never end";
                    api.fallbacks.insert(Note::new(&api.models[id].place, why));
                }
            }
            let mut finder = Finder { models: &api.models, known: &mut tag_fields };
            finder.find_tags(&mut union);
            api.models[id].shape = Shape::Union(union);
        }
    }
}

struct Finder<'a> {
    models: &'a Models,
    /// The answers of `allowed` for unions, which could otherwise take exponential time.
    known: &'a mut HashMap<(ModelId, String), Vec<String>>,
}

impl Finder<'_> {
    fn find_tags(&mut self, union: &mut Union) {
        if union.tag == Tag::None {
            union.tag = self.telling_field(union).map_or(Tag::None, Tag::Field);
        }
        let Some(field) = union.tag.field() else { return };
        for case in &mut union.cases {
            let mut allowed = self.allowed(&case.ty, field);
            // A parent's enum lists the names of all its heirs.
            if matches!(union.tag, Tag::Discriminator(_))
                && case.ty.model().is_some_and(|id| self.models[id].field(field).is_some())
                && allowed.contains(&case.name.text)
            {
                allowed = vec![case.name.text.clone()];
            }
            let is_inner_union = matches!(self.models.shape_of(&case.ty), Some(Shape::Union(_)));
            if case.tags.is_empty() || is_inner_union {
                let all: IndexSet<_> = case.tags.drain(..).chain(allowed).collect();
                case.tags = all.into_iter().collect();
            }
            // Left with no tag, a discriminated schema goes by its name.
            if let (Tag::Discriminator(_), [], Some(id)) =
                (&union.tag, &case.tags[..], case.ty.model())
                && self.models[id].place.starts_with("#/components/schemas/")
                && !self.models[id].fields().is_empty()
            {
                case.tags.push(case.name.text.clone());
            }
        }
        let names: HashSet<_> = union.cases.iter().map(|case| &case.tags).collect();
        if names.len() == union.cases.len() {
            for case in &mut union.cases {
                if let [only] = &case.tags[..] {
                    case.name = Name::hint(only);
                }
            }
        }
    }

    /// The field whose allowed values best tell the cases apart, if one does.
    fn telling_field(&mut self, union: &Union) -> Option<String> {
        let mut objects = IndexSet::new();
        let mut inner: Vec<_> = union.cases.iter().filter_map(|case| case.ty.model()).collect();
        while let Some(id) = inner.pop() {
            if objects.insert(id) {
                inner.extend(self.models[id].cases().iter().filter_map(|case| case.ty.model()));
            }
        }
        let fields = objects.iter().rev().flat_map(|id| self.models[*id].fields());
        let limited = fields.filter(|field| !field.allowed.is_empty());
        let candidates: IndexSet<_> = limited.map(|field| &field.json).collect();
        let scored = candidates.into_iter().rev().filter_map(|field| {
            let sets = union.cases.iter().map(|case| self.allowed(&case.ty, field));
            let sets: Vec<_> = sets.filter(|set| !set.is_empty()).collect();
            let distinct = sets.iter().collect::<HashSet<_>>().len();
            let values: Vec<_> = sets.iter().flatten().collect();
            let are_disjoint = values.iter().collect::<HashSet<_>>().len() == values.len();
            let tells = distinct > 1 && (are_disjoint || sets.iter().any(|set| set.len() == 1));
            tells.then_some((distinct, field))
        });
        scored.max_by_key(|(distinct, _)| *distinct).map(|(_, field)| field.clone())
    }

    /// The strings that `field` can be in a value of `ty`. Empty if it can be any.
    fn allowed(&mut self, ty: &Type, field: &str) -> Vec<String> {
        let Some(id) = ty.model() else { return Vec::new() };
        let model = &self.models[id];
        if let Some(field) = model.field(field) {
            return field.allowed.iter().filter_map(|v| v.as_str()).map(str::to_owned).collect();
        }
        if let Some(known) = self.known.get(&(id, field.to_owned())) {
            return known.clone();
        }
        // Stands while the cases are read, in case they lead back here.
        self.known.insert((id, field.to_owned()), Vec::new());
        let has_same_tag = matches!(&model.shape, Shape::Union(u) if u.tag.field() == Some(field));
        let sets = model.cases().iter().map(|case| {
            let set = if has_same_tag { case.tags.clone() } else { self.allowed(&case.ty, field) };
            (!set.is_empty()).then_some(set)
        });
        let sets: Vec<_> = sets.collect::<Option<_>>().unwrap_or_default();
        let all: IndexSet<_> = sets.into_iter().flatten().collect();
        self.known.insert((id, field.to_owned()), all.iter().cloned().collect());
        all.into_iter().collect()
    }
}
