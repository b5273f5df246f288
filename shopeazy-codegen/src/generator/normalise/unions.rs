//! `oneOf`, `anyOf` and lists of types. Tags that the fields imply are found later, in `tags`.

use anyhow::Result;
use serde_json::Value;

use super::Normaliser;
use super::hint::Hint;
use super::node::{Link, Node};
use super::objects::properties;
use super::schema::{Choice, Kind, Schema};
use crate::generator::model::{Case, Name, Shape, Tag, Type, Union};

/// An `allOf` of several unions has a case for every combination.
const MOST_COMBINATIONS: usize = 256;

/// One alternative, merged with what its union's cases share.
struct Alternative<'d> {
    schema: Schema<'d>,
    label: String,
    tags: Vec<String>,
}

impl<'d> Normaliser<'d> {
    pub fn union(&mut self, schema: &Schema<'d>, kinds: Vec<Kind>, hint: &Hint) -> Result<Type> {
        let Some(choice) = schema.choices.first() else {
            let alternatives = kinds.into_iter().map(|kind| Alternative {
                schema: Schema { only_kind: Some(kind), ..schema.clone() },
                label: kind_label(kind).to_owned(),
                tags: Vec::new(),
            });
            return self.assemble(schema, alternatives.collect(), Tag::None, hint);
        };
        let counts = schema.choices.iter().map(|choice| choice.alternatives.items().len());
        if schema.choices.len() > 1 && counts.fold(1, usize::saturating_mul) > MOST_COMBINATIONS {
            let why = format!("its unions have over {MOST_COMBINATIONS} combinations");
            return Ok(self.fall_back(choice.owner.note(why)));
        }
        let (nulls, own): (Vec<_>, Vec<_>) =
            own_schemas(choice)?.into_iter().partition(Schema::is_bare_null);
        if own.is_empty() {
            return Ok(Type::Any);
        }
        let or_null = |ty: Type| if nulls.is_empty() { ty } else { ty.or_null() };
        let only_constrains = |alternative: &Schema<'d>| {
            !alternative.has_structure()
                && alternative.kinds().ok().flatten().is_none_or(|k| k == kinds)
        };
        if !kinds.is_empty() && own.iter().all(only_constrains) {
            let rest = Schema { choices: schema.choices[1..].to_vec(), ..schema.clone() };
            return self.resolve(&rest, hint).map(or_null);
        }
        let discriminator = schema.all("discriminator").into_iter().next();
        let field = discriminator.as_ref().and_then(|node| node.text("propertyName"));
        let alternatives = own.iter().map(|own| {
            let tags =
                discriminator.as_ref().map(|node| declared_tags(node, own)).unwrap_or_default();
            Alternative { label: label(own, &tags), schema: schema.choose(own), tags }
        });
        let tag = field.map_or(Tag::None, |field| Tag::Discriminator(field.to_owned()));
        self.assemble(schema, alternatives.collect(), tag, hint).map(or_null)
    }

    /// The type of a union that is met again inside one of its own cases.
    pub fn reenter_union(&mut self, at: usize, schema: &Schema<'d>, hint: &Hint) -> Result<Type> {
        let id = match self.open[at].reserved {
            Some(id) => id,
            None => self.add_model(schema, hint, Shape::Union(Union::default()))?,
        };
        self.open[at].reserved = Some(id);
        let own = schema.choices.first().map(own_schemas).transpose()?.unwrap_or_default();
        let ty = Type::Model(id);
        Ok(if own.iter().any(Schema::takes_null) { ty.or_null() } else { ty })
    }

    fn assemble(
        &mut self,
        schema: &Schema<'d>,
        mut alternatives: Vec<Alternative<'d>>,
        tag: Tag,
        hint: &Hint,
    ) -> Result<Type> {
        let mut takes_null = alternatives.iter().any(|a| a.schema.takes_null());
        alternatives.retain(|a| !is_only(&a.schema, &[]));
        let is_string = |a: &&Alternative<'d>| is_only(&a.schema, &[Kind::String]);
        let strings: Vec<_> = alternatives.iter().filter(is_string).collect();
        // Several kinds of string are one open enum, which holds any text.
        let merges_strings = strings.len() > 1;
        let is_single = alternatives.len() - strings.len().saturating_sub(1) == 1;

        let mut cases: Vec<Case> = Vec::new();
        for alternative in &alternatives {
            let own = Hint::part(&hint.words, &alternative.label);
            let hint = if is_single { hint } else { &own };
            let ty = if !(merges_strings && is_string(&alternative)) {
                self.resolve(&alternative.schema, hint)?
            } else if std::ptr::eq(alternative, strings[0]) {
                let values = strings.iter().flat_map(|a| a.schema.values().unwrap_or_default());
                self.enumeration(schema, values.collect(), hint)?
            } else {
                continue;
            };
            takes_null |= matches!(ty, Type::OrNull(_) | Type::Null);
            let ty = ty.without_null().clone();
            match cases.iter_mut().find(|case| case.ty == ty) {
                Some(same) => same.tags.extend(alternative.tags.iter().cloned()),
                None => {
                    let label = plain_label(&ty).unwrap_or_else(|| alternative.label.clone());
                    cases.push(Case {
                        name: Name::hint(label),
                        ty,
                        tags: alternative.tags.clone(),
                    });
                }
            }
        }
        let ty = self.name_union(schema, Union { tag, cases }, hint)?;
        Ok(if takes_null { ty.or_null() } else { ty })
    }

    fn name_union(&mut self, schema: &Schema<'d>, union: Union, hint: &Hint) -> Result<Type> {
        if let Some(id) = self.open.last().and_then(|open| open.reserved) {
            self.api.models[id].shape = Shape::Union(union);
            return Ok(Type::Model(id));
        }
        match &union.cases[..] {
            [] => return Ok(Type::Null),
            [only] if union.tag == Tag::None => return Ok(only.ty.clone()),
            _ => {}
        }
        let labels: Option<Vec<_>> = union.cases.iter().map(|case| plain_label(&case.ty)).collect();
        let Some(labels) = labels.filter(|_| !hint.is_whole) else {
            return self.add_model(schema, hint, Shape::Union(union)).map(Type::Model);
        };
        let types: Vec<_> = union.cases.iter().map(|case| case.ty.clone()).collect();
        if let Some(id) = self.plain_unions.get(&types) {
            return Ok(Type::Model(*id));
        }
        let id = self.add_model(schema, &Hint::whole(labels.join(" or ")), Shape::Union(union))?;
        self.api.models[id].docs = Default::default();
        self.plain_unions.insert(types, id);
        Ok(Type::Model(id))
    }
}

fn own_schemas<'d>(choice: &Choice<'d>) -> Result<Vec<Schema<'d>>> {
    choice.alternatives.items().into_iter().map(|node| Schema::of(&[node])).collect()
}

fn is_only(schema: &Schema<'_>, kinds: &[Kind]) -> bool {
    schema.choices.is_empty() && schema.kinds().ok().flatten().is_some_and(|own| own == kinds)
}

/// The tags that a discriminator's `mapping` gives an alternative.
fn declared_tags(discriminator: &Node<'_>, alternative: &Schema<'_>) -> Vec<String> {
    let node = &alternative.nodes[0];
    let target = referred_name(node);
    let points_here = |to: &str| {
        let name = to.strip_prefix("#/components/schemas/").unwrap_or(to);
        node.text("$ref") == Some(to) || target.as_deref() == Some(name)
    };
    discriminator.get("mapping").inspect(Node::count_as_read);
    let mapping = discriminator.entries_of("mapping").into_iter();
    let mapped = mapping.filter(|(_, to)| to.value.as_str().is_some_and(points_here));
    mapped.map(|(tag, _)| tag.to_owned()).collect()
}

/// The name of the schema in `components` that an alternative's `$ref` points to.
fn referred_name(alternative: &Node<'_>) -> Option<String> {
    match alternative.link() {
        Ok(Some(Link::To(target))) => target.component_name(),
        _ => None,
    }
}

/// What to call a case: by its schema's name, its tag, its title, or what sets it apart.
fn label(alternative: &Schema<'_>, tags: &[String]) -> String {
    let constant = || {
        properties(alternative).values().find_map(|nodes| {
            match Schema::of(nodes).ok()?.values()?[..] {
                [Value::String(text)] => Some(text.clone()),
                _ => None,
            }
        })
    };
    let required = || {
        let first = alternative.all("required").first()?.value.get(0)?.as_str()?;
        Some(format!("with {first}"))
    };
    let kind = alternative.kinds().ok().flatten().and_then(|kinds| kinds.first().copied());
    referred_name(&alternative.nodes[0])
        .or_else(|| tags.first().cloned())
        .or_else(constant)
        .or_else(|| alternative.text("title").map(str::to_owned))
        .or_else(required)
        .unwrap_or_else(|| kind.map_or("case", kind_label).to_owned())
}

fn kind_label(kind: Kind) -> &'static str {
    match kind {
        Kind::String => "text",
        Kind::Integer => "integer",
        Kind::Number => "number",
        Kind::Boolean => "bool",
        Kind::Array => "list",
        Kind::Object => "object",
    }
}

/// The name of a type that holds no model.
fn plain_label(ty: &Type) -> Option<String> {
    let label = match ty {
        Type::Any => "any",
        Type::Bool => "bool",
        Type::Integer | Type::Unsigned => "integer",
        Type::Number => "number",
        Type::Text | Type::Binary => "text",
        Type::Secret => "secret",
        Type::OrNull(inner) => return plain_label(inner),
        Type::List(item) => return Some(format!("{} list", plain_label(item)?)),
        Type::Map(value) => return Some(format!("{} map", plain_label(value)?)),
        _ => return None,
    };
    Some(label.to_owned())
}
