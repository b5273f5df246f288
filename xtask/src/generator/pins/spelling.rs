//! How the pin file spells types and fields, and the models that it describes.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use syn::{GenericArgument, PathArguments};

use super::{ModelPin, Pins};
use crate::generator::model::{
    Case, Docs, EnumValue, Field, Model, ModelId, Models, Name, Presence, Shape, Struct, Type,
    Union,
};
use crate::generator::settle::can_fill;

/// In the place of a type, for a body or answer that is not JSON.
pub const BYTES: &str = "bytes";

/// In the place of a type that `unpin` has let go of, which the document then decides.
pub const UNPINNED: &str = "_";

const PLAIN_TYPES: [(&str, Type); 8] = [
    ("Value", Type::Any),
    ("bool", Type::Bool),
    ("i64", Type::Integer),
    ("u64", Type::Unsigned),
    ("f64", Type::Number),
    ("String", Type::Text),
    ("Secret", Type::Secret),
    ("FilePart", Type::File),
];
const PRESENCES: [(&str, Presence); 3] = [
    ("required", Presence::Required),
    ("optional", Presence::Optional),
    ("nullable", Presence::Nullable),
];

pub fn spell(ty: &Type, models: &Models) -> String {
    let spell = |ty| spell(ty, models);
    match ty {
        Type::Null => "()".to_owned(),
        Type::OrNull(inner) => format!("Option<{}>", spell(inner)),
        Type::List(inner) => format!("Vec<{}>", spell(inner)),
        Type::Map(inner) => format!("BTreeMap<String, {}>", spell(inner)),
        Type::Boxed(inner) => format!("Box<{}>", spell(inner)),
        Type::Tuple(items) => {
            format!("({},)", items.iter().map(spell).collect::<Vec<_>>().join(", "))
        }
        Type::Model(id) => models[*id].name.text.trim().to_owned(),
        _ => PLAIN_TYPES.iter().find(|(_, plain)| plain == ty).map_or("String", |p| p.0).to_owned(),
    }
}

pub fn spell_field(field: &Field, models: &Models) -> String {
    let presence = PRESENCES.iter().find(|(_, presence)| *presence == field.presence);
    let presence = presence.map_or("", |(word, _)| word);
    format!("{} {presence} {}", field.name.text, spell(&field.ty, models))
}

/// A name from the pin file, which must be an identifier since it becomes code.
pub fn pinned_name(text: &str) -> Result<Name> {
    let is_identifier = syn::parse_str::<syn::Ident>(text).is_ok_and(|ident| ident == text);
    ensure!(is_identifier && text.is_ascii(), "{text:?} is not a Rust identifier");
    Ok(Name::pinned(text))
}

/// The released models, by name.
pub struct Released(HashMap<String, ModelId>);

impl Released {
    /// Adds the pin file's models to `models`.
    pub fn build(pins: &Pins, models: &mut Models) -> Result<Self> {
        let mut ids = HashMap::new();
        for (name, pin) in &pins.models {
            // Its kind is enough for now: `can_fill` asks whether a later model is an enum.
            let shape = pin
                .values
                .as_ref()
                .map_or(Shape::Struct(Struct::default()), |_| Shape::Enum(Vec::new()));
            let (name, place) = (pinned_name(name)?, String::new());
            ids.insert(
                name.text.clone(),
                models.add(Model { name, place, docs: Docs::default(), shape }),
            );
        }
        let released = Self(ids);
        for (name, pin) in &pins.models {
            let shape =
                released.shape(pin, models).with_context(|| format!("in the pin of {name}"))?;
            models[released.id(name)].shape = shape;
        }
        Ok(released)
    }

    pub fn id(&self, name: &str) -> ModelId {
        self.0[name]
    }

    pub fn parse(&self, text: &str) -> Result<Type> {
        let ty = syn::parse_str(text).ok().and_then(|ty| self.convert(&ty));
        ty.with_context(|| format!("{text:?} is not a type, or names a model that is not pinned"))
    }

    fn convert(&self, ty: &syn::Type) -> Option<Type> {
        let last = match ty {
            syn::Type::Tuple(tuple) if tuple.elems.is_empty() => return Some(Type::Null),
            syn::Type::Tuple(tuple) => {
                return tuple
                    .elems
                    .iter()
                    .map(|ty| self.convert(ty))
                    .collect::<Option<_>>()
                    .map(Type::Tuple);
            }
            syn::Type::Path(path) => path.path.segments.last()?,
            _ => return None,
        };
        let name = last.ident.to_string();
        let PathArguments::AngleBracketed(generics) = &last.arguments else {
            let plain = PLAIN_TYPES.into_iter().find(|(plain, _)| *plain == name).map(|(_, ty)| ty);
            return plain.or_else(|| self.0.get(&name).copied().map(Type::Model));
        };
        let GenericArgument::Type(inner) = generics.args.last()? else { return None };
        let wrap = match &*name {
            "Option" => Type::OrNull,
            "Vec" => Type::List,
            "BTreeMap" => Type::Map,
            "Box" => Type::Boxed,
            _ => return None,
        };
        Some(wrap(Box::new(self.convert(inner)?)))
    }

    fn shape(&self, pin: &ModelPin, models: &Models) -> Result<Shape> {
        if let Some(values) = &pin.values {
            let value = |(text, name): (&String, &String)| {
                Ok(EnumValue { name: pinned_name(name)?, text: text.clone() })
            };
            return values.iter().map(value).collect::<Result<_>>().map(Shape::Enum);
        }
        if let Some(cases) = &pin.cases {
            let cases = cases.iter().map(|(name, case)| {
                Ok(Case {
                    name: pinned_name(name)?,
                    ty: self.parse(&case.ty)?,
                    tags: case.tags.clone(),
                })
            });
            let tag = pin.tag.clone().unwrap_or_default();
            return Ok(Shape::Union(Union { tag, cases: cases.collect::<Result<_>>()? }));
        }
        let new = pin.new.clone().unwrap_or_default();
        if let Some(stray) = new.iter().find(|json| !pin.fields.contains_key(*json)) {
            bail!("`new` takes {stray:?}, which is not in `fields`");
        }
        let fields = pin.fields.iter().map(|(json, text)| {
            let mut field = self.field(json, text)?;
            field.filled = pin.filled.get(json).filter(|v| can_fill(&field.ty, v, models)).cloned();
            let has_value = new.contains(json) || field.filled.is_some();
            ensure!(
                has_value || field.presence != Presence::Required,
                "`new` gives {json:?} no value"
            );
            Ok(field)
        });
        Ok(Shape::Struct(Struct { fields: fields.collect::<Result<_>>()?, new }))
    }

    fn field(&self, json: &str, text: &str) -> Result<Field> {
        let parts: Vec<_> = text.splitn(3, ' ').collect();
        let presence = PRESENCES.iter().find(|(word, _)| parts.get(1) == Some(word));
        let (&[name, _, ty], Some(&(_, presence))) = (&parts[..], presence) else {
            bail!("{text:?} must be a name, then required, optional or nullable, then a type");
        };
        Ok(Field { name: pinned_name(name)?, ..Field::new(json, self.parse(ty)?, presence) })
    }
}
