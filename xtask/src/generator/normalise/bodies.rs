//! Request bodies.

use anyhow::Result;

use super::Normaliser;
use super::node::Node;
use super::schema::{Kind, Schema};
use super::types::Hint;
use crate::generator::model::{Api, Body, Encoding, Models, Name, Presence, Shape, Type};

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
            let (ty, encoding) = (Some(Type::Any), Encoding::Json);
            return Ok(Some(Body { ty, encoding, media_type: None, required: true }));
        };
        let Some((encoding, media_type, media)) = best_media(&node) else { return Ok(None) };
        let ty = match (encoding, media.get("schema")) {
            (Encoding::Bytes, _) => None,
            (_, None) => Some(Type::Any),
            (_, Some(schema)) => {
                let ty = self.type_of(&schema, &Hint::whole(format!("{name} request")))?;
                self.read_structs()?;
                // Many documents forget `required`, so only an explicit `false` is believed.
                let may_be_left_out = node.value.get("required").is_some_and(|flag| flag == false);
                let ty = ty.without_null().clone();
                Some(if may_be_left_out && !self.can_be_empty(&ty) { ty.or_null() } else { ty })
            }
        };
        let is_usual =
            USUAL_MEDIA_TYPES.contains(&&*essence(media_type)) || media_type.contains('*');
        let media_type = (!is_usual).then(|| media_type.to_owned());
        Ok(Some(Body { ty, encoding, media_type, required: node.flag("required") }))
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

/// The media type to use among those of a body or an answer.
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
    let multipart = bodies.filter(|body| body.encoding == Encoding::Multipart);
    for ty in multipart.filter_map(|body| body.ty.as_mut()) {
        ty.change_leaves(&mut |leaf| use_files(leaf, &mut api.models));
    }
}

/// Changes a copy, because the same schema may also be sent as JSON.
fn use_files(ty: &mut Type, models: &mut Models) {
    let Some(id) = ty.model() else { return };
    let mut copy = models[id].clone();
    let is_union = matches!(copy.shape, Shape::Union(_));
    for inner in copy.open_types() {
        inner.change_leaves(&mut |leaf| match models.shape_of(leaf) {
            Some(Shape::Struct(_)) if is_union => use_files(leaf, models),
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
