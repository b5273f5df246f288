//! Open enums and unions.

use std::collections::HashSet;

use anyhow::Result;
use proc_macro2::TokenStream;
use quote::quote;

use super::markdown::code;
use super::source::{Source, docs, docs_or, ident, literal};
use super::types::Types;
use crate::generator::model::{
    Api, Case, Docs, EnumValue, Model, Models, Presence, Shape, Tag, Union,
};

pub fn emit_enum(model: &Model, values: &[EnumValue], source: &mut Source) -> Result<()> {
    let name = ident(&model.name.text);
    let open = "The server may add values: read them with `as_str`.".to_owned();
    let model_docs = docs(&model.docs, &[open]);
    let variants = values.iter().map(|value| {
        let (name, docs) = (ident(&value.name.text), docs_or(&Docs::default(), code(&value.text)));
        quote!(#docs #name)
    });
    source.items(quote! {
        #model_docs
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum #name {
            #(#variants,)*
            #[doc(hidden)]
            #[non_exhaustive]
            Unlisted(sdk::UnlistedText),
        }
    })?;
    let rows = values.iter().map(|value| format!("{}: {}", value.name.text, literal(&value.text)));
    source.table("open_enum", &model.name.text, rows);
    Ok(())
}

pub fn emit_union(model: &Model, union: &Union, api: &Api, source: &mut Source) -> Result<()> {
    let types = Types::among_models(&api.models);
    let name = ident(&model.name.text);
    let open =
        "A value that is none of these cases is kept whole: serialize it to read it.".to_owned();
    let model_docs = docs(&model.docs, &[open]);
    let variants = union.cases.iter().map(|case| {
        let (name, ty) = (ident(&case.name.text), types.rust(&case.ty));
        let docs = docs_or(&Docs::default(), describe(case, &union.tag, &types));
        quote!(#docs #name(#ty))
    });
    source.items(quote! {
        #model_docs
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum #name {
            #(#variants,)*
            #[doc(hidden)]
            #[non_exhaustive]
            Unlisted(sdk::UnlistedCase),
        }
    })?;

    if let Some(field) = union.tag.field() {
        let arms = union.cases.iter().map(|case| tag_arm(case, field, &api.models));
        let doc =
            format!(" The value of {}, also when this release does not list it.", code(field));
        source.items(quote! {
            impl #name {
                #[doc = #doc]
                pub fn as_str(&self) -> &str {
                    match self { #(#arms,)* Self::Unlisted(case) => case.tag(#field) }
                }
            }
        })?;
    }
    let mut converted = HashSet::new();
    for case in &union.cases {
        let (variant, ty) = (ident(&case.name.text), types.rust(case.ty.unboxed()));
        if converted.insert(ty.to_string()) {
            let value =
                if case.ty.unboxed() == &case.ty { quote!(value) } else { quote!(Box::new(value)) };
            let from = |ty, value| {
                quote!(impl From<#ty> for #name {
                    fn from(value: #ty) -> Self { Self::#variant(#value) }
                })
            };
            source.items(from(ty, value))?;
            if case.ty.is_text() && converted.insert("&str".to_owned()) {
                source.items(from(quote!(&str), quote!(value.into())))?;
            }
        }
    }

    let tag =
        union.tag.field().map_or("None".to_owned(), |field| format!("Some({})", literal(field)));
    let rows = union.cases.iter().map(|case| row(case, &union.tag, &types));
    source.table("union", &format!("{}, tag: {tag},", model.name.text), rows);
    if has_only_objects(union, &api.models) {
        let variants = union.cases.iter().map(|case| case.name.text.clone());
        source.table("union_of_objects", &model.name.text, variants);
    }
    Ok(())
}

/// Whether each case is a struct, or a union of which the same is true.
fn has_only_objects(union: &Union, models: &Models) -> bool {
    let (mut unchecked, mut seen) = (Vec::from_iter(&union.cases), HashSet::new());
    while let Some(case) = unchecked.pop() {
        match models.shape_of(&case.ty) {
            Some(Shape::Struct(_)) => {}
            Some(Shape::Union(inner)) if seen.insert(case.ty.model()) => {
                unchecked.extend(&inner.cases);
            }
            Some(Shape::Union(_)) => {}
            Some(Shape::Enum(_)) | None => return false,
        }
    }
    true
}

fn describe(case: &Case, tag: &Tag, types: &Types<'_>) -> String {
    let tags = case.tags.iter().map(|tag| code(tag)).collect::<Vec<_>>().join(" or ");
    match tag.field() {
        _ if tags.is_empty() => {
            format!("As {}.", code(&types.text(case.ty.unboxed()).replace("sdk::", "")))
        }
        Some(field) => format!("When {} is {tags}.", code(field)),
        None => format!("When the status is {tags}."),
    }
}

/// Reads the tag from the value, where the case alone does not tell it.
fn tag_arm(case: &Case, tag: &str, models: &Models) -> TokenStream {
    let variant = ident(&case.name.text);
    let only = if let [only] = &case.tags[..] { only } else { "" };
    let read = case.ty.model().filter(|_| case.tags.len() != 1).and_then(|id| {
        match (&models[id].shape, models[id].field(tag)) {
            (Shape::Union(inner), _) if inner.tag.field() == Some(tag) => {
                Some(quote!(case.as_str()))
            }
            (Shape::Struct(_), None) => Some(quote!(case.unlisted.text(#tag).unwrap_or_default())),
            (_, Some(field)) if models.is_string(field.ty.without_null()) => {
                let field = ident(&field.name.text);
                Some(quote!(sdk::Tag::text(&case.#field).unwrap_or_default()))
            }
            _ => None,
        }
    });
    read.map_or(quote!(Self::#variant(_) => #only), |read| quote!(Self::#variant(case) => #read))
}

fn row(case: &Case, tag: &Tag, types: &Types<'_>) -> String {
    let tags: Vec<_> = case.tags.iter().map(|tag| literal(tag)).collect();
    let always_has = |field| {
        let field = case.ty.model().and_then(|id| types.models[id].field(field));
        field.is_some_and(|field| field.presence == Presence::Required)
    };
    let adds = match (tag, &tags[..]) {
        (Tag::Discriminator(field), [only]) if !always_has(field) => format!(", adds {only}"),
        _ => String::new(),
    };
    format!("{}({}): [{}]{adds}", case.name.text, types.text(&case.ty), tags.join(", "))
}
