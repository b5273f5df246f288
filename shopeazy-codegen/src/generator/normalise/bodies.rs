//! Request bodies.

use anyhow::Result;
use indexmap::IndexMap;

use super::Normaliser;
use super::hint::Hint;
use super::node::Node;
use super::objects::properties;
use super::schema::{Kind, Schema};
use crate::generator::model::{Api, Body, Encoding, Models, Name, Note, Presence, Shape, Type};

const USUAL_MEDIA_TYPES: [&str; 4] = [
    "application/json",
    "application/x-www-form-urlencoded",
    "multipart/form-data",
    "application/octet-stream",
];

impl<'d> Normaliser<'d> {
    /// Of several media types, the first in the order of `Encoding` is used.
    pub fn body(&mut self, operation: &Node<'d>, name: &str) -> Result<Option<Body>> {
        let Some(node) = operation.get("requestBody") else { return Ok(None) };
        let Some(node) = self.follow(&node)? else {
            return Ok(Some(Body { ty: Some(Type::Any), ..Body::default() }));
        };
        let Some((encoding, media_type, media)) = best_media(&node) else { return Ok(None) };
        let ty = match (encoding, media.get("schema")) {
            (Encoding::Bytes, _) => {
                media.count_as_read();
                None
            }
            (_, None) => Some(Type::Any),
            (_, Some(schema)) => {
                let ty = self.type_of(&schema, &Hint::whole(format!("{name} request")))?;
                self.read_structs()?;
                // Many documents forget `required`, so only an explicit `false` is believed.
                let may_be_left_out = node.raw("required").is_some_and(|flag| flag == false);
                let ty = ty.without_null().clone();
                Some(if may_be_left_out && !self.can_be_empty(&ty) { ty.or_null() } else { ty })
            }
        };
        let is_usual =
            USUAL_MEDIA_TYPES.contains(&&*essence(media_type)) || media_type.contains('*');
        let media_type = (!is_usual).then(|| media_type.to_owned());
        let part_types = self.part_types(encoding, &media)?;
        let deep = media
            .entries_of("encoding")
            .into_iter()
            .filter(|(_, it)| it.text("style") == Some("deepObject"));
        let deep_fields = deep.map(|(name, _)| name.to_owned()).collect();
        Ok(Some(Body { ty, encoding, media_type, part_types, deep_fields }))
    }

    /// From a part's `encoding`, or else its `contentMediaType`.
    fn part_types(
        &mut self,
        encoding: Encoding,
        media: &Node<'d>,
    ) -> Result<Vec<(String, String)>> {
        let mut types = IndexMap::new();
        if encoding == Encoding::Multipart {
            for (name, nodes) in properties(&Schema::of(media.get("schema").as_slice())?) {
                let part = Schema::of(&nodes)?;
                let item = Schema::of(&part.all("items"))?;
                let own = |schema: &Schema<'d>| {
                    schema
                        .text("contentMediaType")
                        .filter(|_| !schema.has_any(&["contentEncoding"]))
                };
                types.extend(own(&part).or(own(&item)).map(|media_type| (name, media_type)));
            }
        }
        for (name, part) in media.entries_of("encoding") {
            for (keyword, node) in part.entries() {
                let is_usual = matches!(
                    (keyword, node.value.to_string().as_str()),
                    ("style", r#""form""# | r#""deepObject""#) | ("explode", "true")
                );
                if keyword == "contentType" && encoding == Encoding::Multipart {
                    types.extend(part.text(keyword).map(|media_type| (name, media_type)));
                } else if !is_usual && !keyword.starts_with("x-") {
                    self.api
                        .warnings
                        .insert(node.note("this part of an encoding is not supported"));
                }
            }
        }
        Ok(types.into_iter().map(|(name, media)| (name.to_owned(), media.to_owned())).collect())
    }

    fn can_be_empty(&self, ty: &Type) -> bool {
        match self.api.models.shape_of(ty) {
            Some(Shape::Struct(shape)) => {
                shape.fields.iter().all(|f| f.presence != Presence::Required)
            }
            _ => matches!(ty, Type::Map(_)),
        }
    }
}

/// The media type to use among those of a body or a response.
pub fn best_media<'d>(owner: &Node<'d>) -> Option<(Encoding, &'d str, Node<'d>)> {
    let all = owner.entries_of("content").into_iter();
    all.map(|(media_type, media)| (encoding(media_type, &media), media_type, media))
        .min_by_key(|(encoding, media_type, _)| (*encoding, *media_type != "application/json"))
}

pub fn encoding(media_type: &str, media: &Node<'_>) -> Encoding {
    let kinds = || Schema::of(&[media.get("schema")?]).ok()?.kinds().ok();
    let is_structured = || kinds().is_some_and(|kinds| kinds != Some(vec![Kind::String]));
    match &*essence(media_type) {
        "application/x-www-form-urlencoded" => Encoding::Form,
        "multipart/form-data" => Encoding::Multipart,
        "*/*" | "application/*" if is_structured() => Encoding::Json,
        other if other.ends_with("/json") || other.ends_with("+json") => Encoding::Json,
        _ => Encoding::Bytes,
    }
}

fn essence(media_type: &str) -> String {
    media_type.split(';').next().unwrap_or_default().trim().to_lowercase()
}

/// Gives each multipart body a model in which binary fields are files.
pub fn give_files(api: &mut Api) {
    let bodies = api.operations.iter_mut().filter_map(|operation| operation.body.as_mut());
    for body in bodies.filter(|body| body.encoding == Encoding::Multipart) {
        let Body { ty: Some(ty), part_types, .. } = body else { continue };
        ty.change_leaves(&mut |leaf| use_files(leaf, part_types, &mut api.models));
        let owner = ty.without_null().model().map(|id| &api.models[id]);
        part_types.retain(|(name, media_type)| {
            let field = owner.and_then(|owner| owner.field(name));
            let is_object =
                |leaf: &&Type| matches!(api.models.shape_of(leaf), Some(Shape::Struct(_)));
            let is_json = field.is_some_and(|field| field.ty.leaves().iter().any(is_object));
            let would_mislabel = is_json && !media_type.contains("json");
            if let Some(owner) = owner.filter(|_| would_mislabel) {
                let why = format!("the part {name:?} is sent as JSON, and not as {media_type:?}");
                api.warnings.insert(Note::new(&owner.place, why));
            }
            !would_mislabel
        });
        // Of several types, or a range of them, only the caller knows which a file is.
        part_types.retain(|(_, media_type)| !media_type.contains([',', '*']));
    }
}

/// Changes a copy, because the same schema may also be sent as JSON.
fn use_files(ty: &mut Type, part_types: &[(String, String)], models: &mut Models) {
    let Some(id) = ty.model() else { return };
    let mut copy = models[id].clone();
    let is_union = matches!(copy.shape, Shape::Union(_));
    if let Shape::Struct(shape) = &mut copy.shape {
        // OpenAPI 3.1 writes a file as a part with a media type and no JSON type.
        for field in &mut shape.fields {
            if part_types.iter().any(|(name, media)| *name == field.json && !media.contains("json"))
            {
                field.ty.change_leaves(&mut |leaf| {
                    if *leaf == Type::Any {
                        *leaf = Type::Binary;
                    }
                });
            }
        }
    }
    for inner in copy.types_mut() {
        inner.change_leaves(&mut |leaf| match models.shape_of(leaf) {
            Some(Shape::Struct(_)) if is_union => use_files(leaf, part_types, models),
            _ if *leaf == Type::Binary => *leaf = Type::File,
            _ => {}
        });
    }
    if !copy.types().eq(models[id].types()) {
        if copy.place.starts_with("#/components/schemas/") {
            copy.name = Name::hint(format!("{} form", copy.name.text));
        }
        copy.place.push_str(" as a form");
        *ty = Type::Model(models.add(copy));
    }
}
