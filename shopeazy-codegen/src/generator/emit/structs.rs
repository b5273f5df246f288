//! A struct, with its `new` and its setters.

use anyhow::Result;
use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};
use serde_json::Value;

use super::markdown::code;
use super::source::{Source, docs, docs_or, ident, literal};
use super::types::Types;
use crate::generator::model::{Access, Api, Docs, Field, Model, Presence, Struct, Type};

pub fn emit(model: &Model, shape: &Struct, api: &Api, source: &mut Source) -> Result<()> {
    let types = Types::among_models(&api.models);
    let name = ident(&model.name.text);
    let model_docs = docs_or(&model.docs, "A JSON object.".into());
    let fields = shape.fields.iter().map(|field| declaration(field, &types));
    source.items(quote! {
        #model_docs
        #[derive(Clone, PartialEq)]
        #[non_exhaustive]
        pub struct #name {
            #(#fields,)*
            pub(super) unlisted: sdk::Unlisted,
        }
    })?;

    let new = new(shape, &types);
    let optional = shape.fields.iter().filter(|field| field.presence != Presence::Required);
    let setters = optional.map(|field| setter(field, &types));
    source.items(quote!(impl #name { #new #(#setters)* }))?;
    if shape.new.is_empty() {
        source.items(quote!(impl Default for #name { fn default() -> Self { Self::new() } }))?;
    }
    source.table("object", &model.name.text, shape.fields.iter().map(row));
    Ok(())
}

fn declaration(field: &Field, types: &Types<'_>) -> TokenStream {
    let (name, ty) = (ident(&field.name.text), types.rust(&field.ty));
    let docs = match field.access {
        Access::Both => docs_or(&field.docs, format!("The field {}.", code(&field.json))),
        Access::ReadOnly => docs(&field.docs, &["Only in responses: the server sets it.".into()]),
        Access::WriteOnly => docs(&field.docs, &["Only in requests.".into()]),
    };
    match field.presence {
        Presence::Required => quote!(#docs pub #name: #ty),
        Presence::Optional => quote!(#docs pub #name: Option<#ty>),
        Presence::Nullable => quote!(#docs pub #name: sdk::Nullable<#ty>),
    }
}

fn new(shape: &Struct, types: &Types<'_>) -> TokenStream {
    let in_order =
        shape.new.iter().filter_map(|json| shape.fields.iter().find(|f| f.json == *json));
    let arguments = in_order.map(|field| {
        let name = ident(&field.name.text).into_token_stream();
        let (ty, _) = types.argument(&field.ty, &name);
        quote!(#name: #ty)
    });
    let values = shape.fields.iter().map(|field| {
        let name = ident(&field.name.text).into_token_stream();
        let given = shape.new.contains(&field.json).then(|| types.argument(&field.ty, &name).1);
        match (field.presence, given.or_else(|| field.filled.as_ref().map(constant))) {
            (Presence::Required, Some(value)) if value.to_string() == field.name.text => name,
            (Presence::Required, value) => quote!(#name: #value),
            (Presence::Optional, Some(value)) => quote!(#name: Some(#value)),
            (Presence::Optional, None) => quote!(#name: None),
            (Presence::Nullable, Some(value)) => quote!(#name: sdk::Nullable::Value(#value)),
            (Presence::Nullable, None) => quote!(#name: sdk::Nullable::Absent),
        }
    });
    let doc = if shape.new.is_empty() {
        " Sets no optional field."
    } else {
        " Takes the required fields."
    };
    quote! {
        #[doc = #doc]
        pub fn new(#(#arguments),*) -> Self {
            Self { #(#values,)* unlisted: Default::default() }
        }
    }
}

fn constant(value: &Value) -> TokenStream {
    match value {
        Value::String(text) => quote!(#text.into()),
        Value::Bool(flag) => quote!(#flag),
        number => Literal::i64_unsuffixed(number.as_i64().unwrap_or_default()).into_token_stream(),
    }
}

fn setter(field: &Field, types: &Types<'_>) -> TokenStream {
    let name = ident(&field.name.text);
    let (hint, ty, value) = if field.presence == Presence::Nullable {
        let (ty, value) = types.argument(&Type::OrNull(Box::new(field.ty.clone())), &quote!(value));
        (" `None` sends `null`.", ty, quote!(#value.into()))
    } else {
        let (ty, value) = types.argument(&field.ty, &quote!(value));
        ("", ty, quote!(Some(#value)))
    };
    let json = &field.json;
    let own = Docs { deprecated: field.docs.deprecated, ..Docs::default() };
    let docs = docs(&own, &[format!("Sets {}.{hint}", code(&field.json))]);
    quote! {
        #docs
        #[must_use]
        pub fn #name(mut self, value: #ty) -> Self {
            self.#name = #value;
            self.unlisted.remove(#json);
            self
        }
    }
}

fn row(field: &Field) -> String {
    let presence = match (field.presence, &field.ty) {
        (Presence::Required, Type::OrNull(_)) => "or_null",
        (Presence::Required, _) => "required",
        (Presence::Optional, _) => "optional",
        (Presence::Nullable, _) => "nullable",
    };
    let print = if field.redacted { "redact" } else { "show" };
    let only = match &field.allowed[..] {
        [only] => format!(", only {}", literal(&only.to_string())),
        _ => String::new(),
    };
    format!("{}: {}, {presence}, {print}{only}", field.name.text, literal(&field.json))
}
