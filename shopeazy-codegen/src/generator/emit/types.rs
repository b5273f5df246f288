//! Types as Rust writes them.

use proc_macro2::TokenStream;
use quote::quote;

use super::source::ident;
use crate::generator::model::{Models, Shape, Type};

pub struct Types<'a> {
    pub models: &'a Models,
    /// What comes before a model's name.
    pub prefix: TokenStream,
}

impl<'a> Types<'a> {
    pub fn among_models(models: &'a Models) -> Self {
        Self { models, prefix: TokenStream::new() }
    }

    pub fn outside_models(models: &'a Models) -> Self {
        Self { models, prefix: quote!(models::) }
    }

    pub fn rust(&self, ty: &Type) -> TokenStream {
        let wrap = |outer, inner| {
            let inner = self.rust(inner);
            quote!(#outer #inner>)
        };
        match ty {
            Type::Any => quote!(sdk::Value),
            Type::Null => quote!(()),
            Type::Bool => quote!(bool),
            Type::Integer => quote!(i64),
            Type::Unsigned => quote!(u64),
            Type::Number => quote!(f64),
            Type::Text | Type::Binary => quote!(String),
            Type::Secret => quote!(sdk::Secret),
            Type::File => quote!(sdk::FilePart),
            Type::OrNull(inner) => wrap(quote!(Option<), inner),
            Type::List(inner) => wrap(quote!(Vec<), inner),
            Type::Map(inner) => wrap(quote!(sdk::BTreeMap < String,), inner),
            Type::Boxed(inner) => wrap(quote!(Box<), inner),
            Type::Tuple(items) => {
                let items = items.iter().map(|item| self.rust(item));
                quote!((#(#items,)*))
            }
            Type::Model(id) => {
                let (prefix, name) = (&self.prefix, ident(&self.models[*id].name.text));
                quote!(#prefix #name)
            }
        }
    }

    /// A type on one line, for a row of a table.
    pub fn text(&self, ty: &Type) -> String {
        self.rust(ty).to_string().replace(' ', "").replace(',', ", ").replace(", )", ",)")
    }

    /// The type of an argument that sets a `ty`, and the value that it sets.
    pub fn argument(&self, ty: &Type, name: &TokenStream) -> (TokenStream, TokenStream) {
        let rust = self.rust(ty);
        match (ty, self.models.shape_of(ty)) {
            (Type::Boxed(inner), _) => {
                let (argument, value) = self.argument(inner, name);
                (argument, quote!(Box::new(#value)))
            }
            (Type::OrNull(inner), _) if let Type::Boxed(inner) = &**inner => {
                let inner = self.rust(inner);
                (quote!(Option<#inner>), quote!(#name.map(Box::new)))
            }
            (Type::Text | Type::Binary | Type::Secret | Type::Any, _)
            | (_, Some(Shape::Enum(_) | Shape::Union(_))) => {
                (quote!(impl Into<#rust>), quote!(#name.into()))
            }
            _ => (rust, name.clone()),
        }
    }
}
