//! A method per operation. It describes a request, and the core does the rest.

use anyhow::Result;
use indexmap::IndexSet;
use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::app::deref_to_stock;
use super::manual::manual;
use super::source::{Source, docs, ident, literal};
use super::types::Types;
use crate::generator::model::{
    Api, Body, By, Encoding, Location, Operation, Paging, Parameter, Response, Safety, Shape, Side,
    Style, Tag, Type,
};

/// A resource's type, and the client's method that gives it. It derefs to `stock`, if there is one.
pub fn emit_resource(
    accessor: &str,
    name: &str,
    stock: Option<TokenStream>,
    source: &mut Source,
) -> Result<()> {
    let doc =
        format!(" The operations on {}.", accessor.trim_start_matches("r#").replace('_', " "));
    let (accessor, resource) = (ident(accessor), ident(name));
    let stock_field = stock.as_ref().map(|stock| quote!(stock: #stock));
    let stock_value = stock.as_ref().map(|_| quote!(stock: self.stock.#accessor()));
    source.items(quote! {
        impl Client {
            #[doc = #doc]
            pub fn #accessor(&self) -> #resource {
                #resource { core: self.core.clone(), #stock_value }
            }
        }
    })?;
    source.items(quote! {
        #[doc = #doc]
        #[derive(Clone, Debug)]
        pub struct #resource { core: sdk::ClientCore, #stock_field }
    })?;
    match stock {
        Some(stock) => source.items(deref_to_stock(&resource, &stock)),
        None => Ok(()),
    }
}

pub fn emit_methods(
    owner: &str,
    operations: &[&Operation],
    api: &Api,
    source: &mut Source,
) -> Result<()> {
    let types = Types::outside_models(&api.models);
    let owner = ident(owner);
    let methods = operations.iter().map(|operation| method(operation, api.side, &types));
    source.items(quote!(impl #owner { #(#methods)* }))?;
    for operation in operations {
        if let Some(params) = &operation.params {
            let label = literal(&operation.label(api.side));
            let rows = operation.optional.iter().map(|parameter| {
                let (field, name) = (literal(&parameter.name), literal(&parameter.wire_name));
                format!("{field} => {name}, {}, {:?}", location(parameter), parameter.style)
            });
            source.table("params", &format!("{}, for {label}", types.text(params)), rows);
        }
    }
    Ok(())
}

fn method(operation: &Operation, side: Side, types: &Types<'_>) -> TokenStream {
    let (name, label) = (ident(&operation.name.text), operation.label(side));
    let (verb, path) = (ident(&operation.method), &operation.path);
    let route = quote!(#label, sdk::Method::#verb, #path);
    let (mut arguments, setters): (Vec<_>, Vec<_>) =
        operation.arguments.iter().map(|parameter| argument(parameter, types)).unzip();
    let (body_argument, set_body) = operation.body.as_ref().map(|b| body(b, types)).unzip();
    arguments.extend(body_argument);
    let request = match (operation.safety, side) {
        (Safety::Read, _) => quote!(read(#route)),
        (Safety::UnkeyedWrite, _) => quote!(unkeyed_write(#route)),
        (Safety::KeyedWrite, Side::Storefront) => {
            quote!(keyed_write(#route, sdk::new_idempotency_key()))
        }
        (Safety::KeyedWrite, Side::Merchant) => {
            arguments.push(quote!(key: impl sdk::IntoIdempotencyKey));
            quote!(keyed_write(#route, key))
        }
    };
    let (response, decoder) = match &operation.response {
        Response::Nothing => (quote!(()), quote!(nothing)),
        Response::Bytes => (quote!(Vec<u8>), quote!(bytes)),
        Response::Json(ty) => match types.models.shape_of(ty) {
            Some(Shape::Union(union)) if union.tag == Tag::Status => {
                (types.rust(ty), quote!(by_status))
            }
            _ => (types.rust(ty), quote!(json)),
        },
    };
    let set_paging = operation.paging.as_ref().zip(operation.listed.as_ref());
    let set_paging = set_paging.map(|(it, listed)| paging(it, listed.may_be_missing));
    let docs = docs(&operation.docs, &manual(operation, side, types));
    // Inline, so that an app compiles the decoders of only the operations that it calls.
    quote! {
        #docs
        #[inline]
        pub fn #name(&self, #(#arguments),*) -> sdk::Call<#response> {
            let request = sdk::Request::#request #(#setters)* #set_body #set_paging;
            self.core.call(request, sdk::Decoder::#decoder())
        }
    }
}

fn paging(paging: &Paging, items_may_be_missing: bool) -> TokenStream {
    let Paging { items, parameter, next, .. } = paging;
    let first = Literal::u64_unsuffixed(paging.first.unwrap_or(1));
    let step = match paging.by {
        By::None => quote!(),
        By::Cursor => quote!(.cursor(#parameter, #next)),
        By::LastItem => quote!(.after_item(#parameter, #next)),
        By::Page => quote!(.page_number(#parameter, #first)),
        By::Offset => quote!(.offset(#parameter)),
        By::Url => quote!(.next_url(#next)),
        By::Link => quote!(.next_link(#next)),
    };
    let backward = paging.backward.iter();
    let alone = paging.drops_filters.then(|| {
        let size = paging.size.iter();
        quote!(.drop_filters(&[#(#size),*]))
    });
    let hints = paging.hints().map(|(name, pointer)| {
        let setter = ident(&format!("{name}_at"));
        quote!(.#setter(#pointer))
    });
    let lenient = items_may_be_missing.then(|| quote!(.items_may_be_missing()));
    quote!(.paging(|| sdk::Paging::items_at(#items) #step #(.backward_cursor(#backward))* #alone #(#hints)* #lenient))
}

/// An argument, and the call that puts it in the request.
fn argument(parameter: &Parameter, types: &Types<'_>) -> (TokenStream, TokenStream) {
    let (name, wire_name, place) = (ident(&parameter.name), &parameter.wire_name, place(parameter));
    let is_plain_path =
        parameter.location == Location::Path && !matches!(parameter.style, Style::Json);
    let (ty, value) = match (&parameter.ty, types.models.shape_of(&parameter.ty)) {
        (ty, _) if ty.is_text() && is_plain_path => {
            return (
                quote!(#name: impl AsRef<str>),
                quote!(.path_text(#wire_name, #name.as_ref())),
            );
        }
        (Type::Secret, _) => (quote!(impl Into<sdk::Secret>), quote!(&#name.into())),
        (ty, _) if ty.is_text() => (quote!(impl AsRef<str>), quote!(#name.as_ref())),
        (ty @ (Type::Bool | Type::Integer | Type::Unsigned | Type::Number), _) => {
            (types.rust(ty), quote!(&#name))
        }
        (ty, Some(Shape::Enum(_) | Shape::Union(_))) => {
            let ty = types.rust(ty);
            (quote!(impl Into<#ty>), quote!(&#name.into()))
        }
        (ty, _) => (borrowed(ty, types), quote!(#name)),
    };
    (quote!(#name: #ty), quote!(.param(#place, #wire_name, #value)))
}

fn borrowed(ty: &Type, types: &Types<'_>) -> TokenStream {
    let target = match ty {
        Type::List(item) => {
            let item = types.rust(item);
            quote!([#item])
        }
        Type::Text | Type::Binary => quote!(str),
        _ => types.rust(ty),
    };
    quote!(&#target)
}

fn location(parameter: &Parameter) -> String {
    format!("{}{:?}", if parameter.allows_reserved { "Reserved" } else { "" }, parameter.location)
}

fn place(parameter: &Parameter) -> TokenStream {
    let location = ident(&location(parameter));
    let style = match parameter.style {
        Style::Exploded => quote!(Exploded),
        Style::Deep => quote!(Deep),
        Style::Joined(separator) => quote!(Joined(#separator)),
        Style::Json => quote!(Json),
    };
    quote!(sdk::Location::#location(sdk::Style::#style))
}

/// The body's argument, and the calls that put it in the request.
fn body(body: &Body, types: &Types<'_>) -> (TokenStream, TokenStream) {
    let content_type =
        body.media_type.as_ref().map(|media_type| quote!(.content_type(#media_type)));
    let Some(ty) = &body.ty else {
        return (quote!(body: impl Into<Vec<u8>>), quote!(.bytes(body.into()) #content_type));
    };
    let argument = borrowed(ty.without_null(), types);
    let set = match body.encoding {
        Encoding::Form if !body.deep_fields.is_empty() => {
            let deep = &body.deep_fields;
            quote!(.deep_form(body, &[#(#deep),*]) #content_type)
        }
        Encoding::Form => quote!(.form(body) #content_type),
        Encoding::Multipart => {
            let files = file_fields(ty, types).into_iter();
            let typed =
                body.part_types.iter().map(|(name, media_type)| quote!((#name, #media_type)));
            quote!(.multipart(body, &[#(#files),*], &[#(#typed),*]))
        }
        _ => quote!(.json(body) #content_type),
    };
    match ty {
        Type::OrNull(_) => {
            (quote!(body: Option<#argument>), quote!(.with(body, |request, body| request #set)))
        }
        _ => (quote!(body: #argument), set),
    }
}

fn file_fields<'a>(ty: &Type, types: &Types<'a>) -> IndexSet<&'a str> {
    let reached = types.models.reach([ty], &mut IndexSet::new()).into_iter();
    let fields = reached.flat_map(|id| types.models[id].fields());
    fields
        .filter(|field| field.ty.leaves().contains(&&Type::File))
        .map(|field| &*field.json)
        .collect()
}
