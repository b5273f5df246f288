//! Rust that calls each generated method at the fake, with the least arguments that it takes.

use shopeazy_codegen::generator::emit::Types;
use shopeazy_codegen::generator::model::{
    Api, Body, Location, Operation, Parameter, Safety, Shape, Side, Style, Type, path_pattern,
};
use shopeazy_codegen::generator::samples::Sampler;

/// The fake takes only a real order here, and a payment only for one that was placed.
const NEED_AN_ORDER: [&str; 2] = ["POST /v1/store/orders", "POST /v1/store/orders/{}/pay"];

pub fn callable(api: &Api) -> impl Iterator<Item = &Operation> {
    api.operations.iter().filter(|it| !NEED_AN_ORDER.contains(&&*path_pattern(&it.route())))
}

/// The body of `call_each`.
pub fn statements(api: &Api) -> String {
    let types = Types::outside_models(&api.models);
    let mut statements = String::new();
    for operation in callable(api) {
        let (route, call) = (operation.route(), call(operation, api.side, &types));
        statements += &format!("    checks.decodes({route:?}, {call});\n");
        if operation.listed.is_some() {
            statements += &format!("    checks.has_one_item({route:?}, {call}.items());\n");
        }
    }
    statements
}

fn call(operation: &Operation, side: Side, types: &Types<'_>) -> String {
    let mut arguments = Vec::from_iter(operation.arguments.iter().map(|it| parameter(it, types)));
    arguments.extend(operation.body.iter().map(|it| body(it, types)));
    if side == Side::Merchant && operation.safety == Safety::KeyedWrite {
        arguments.push("stock::new_idempotency_key()".to_owned());
    }
    format!("api.{}({})", operation.full_name(side).replace('.', "()."), arguments.join(", "))
}

fn parameter(parameter: &Parameter, types: &Types<'_>) -> String {
    let is_plain_path =
        parameter.location == Location::Path && !matches!(parameter.style, Style::Json);
    let value = value(&parameter.ty, types);
    match (&parameter.ty, types.models.shape_of(&parameter.ty)) {
        (ty, _) if ty.is_text() && is_plain_path => r#""sample""#.to_owned(),
        (ty, _) if ty.is_text() => value,
        (Type::Bool | Type::Integer | Type::Unsigned | Type::Number, _)
        | (_, Some(Shape::Enum(_) | Shape::Union(_))) => value,
        _ => format!("&{value}"),
    }
}

fn body(body: &Body, types: &Types<'_>) -> String {
    match &body.ty {
        None => "[0]".to_owned(),
        Some(Type::OrNull(_)) => "None".to_owned(),
        Some(ty) => format!("&{}", value(ty, types)),
    }
}

fn value(ty: &Type, types: &Types<'_>) -> String {
    let json = match ty {
        // A form must be an object.
        Type::Any => "{}".to_owned(),
        _ => Sampler::new(types.models).required(ty).unwrap_or_default().to_string(),
    };
    format!("argument::<{}>({json:?})", types.text(ty))
}
