//! The table and the JSON.

use serde_json::json;

use crate::escape::escape;
use crate::item::{Item, Shown};

const HEADINGS: [&str; 10] = [
    "KIND",
    "NAME",
    "STATE",
    "FOR",
    "AGE",
    "STORE KEY",
    "NEEDS A PERSON",
    "ORDERS",
    "LAST RESPONSE",
    "WHY",
];

pub fn text(found: &Shown) -> String {
    match found {
        Shown::Done(what) => format!("{what}\n"),
        _ => table(found.items()),
    }
}

fn table(items: &[Item]) -> String {
    if items.is_empty() {
        return "Nothing is open.\n".into();
    }
    let rows: Vec<_> =
        [HEADINGS.map(String::from)].into_iter().chain(items.iter().map(cells)).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [_; HEADINGS.len()] = std::array::from_fn(|at| width(at).unwrap_or(0));
    let line = |row: &[String; HEADINGS.len()]| {
        // By hand, since `format!` panics at a width over 65,535.
        let pad = |(cell, width): (&String, usize)| {
            cell.clone() + &" ".repeat(width + 2 - cell.chars().count())
        };
        format!("{}\n", row.iter().zip(widths).map(pad).collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}

fn cells(item: &Item) -> [String; HEADINGS.len()] {
    let response =
        [item.http_status.map(|it| it.to_string()), item.code.clone(), item.request_id.clone()];
    let operation = item.operation.as_ref().map(|operation| format!("{operation}: "));
    let orders =
        Vec::from_iter(item.orders.iter().map(|order| format!("{} ({})", order.id, order.state)));
    let mut why = operation.unwrap_or_default() + &item.why;
    if let Some(version) = item.version {
        why += &format!("; version {version}");
    }
    if let Some(note) = &item.note {
        why += &format!(": {note}");
    }
    if !item.also_paid.is_empty() {
        why += &format!("; also paid, to refund: {}", item.also_paid.join(", "));
    }
    [
        item.kind,
        &item.name,
        &item.state,
        &age(item.seconds_in_state),
        &age(item.age_seconds),
        item.store_key_fingerprint.as_deref().unwrap_or_default(),
        if item.needs_person { "yes" } else { "no" },
        &orders.join(", "),
        &response.into_iter().flatten().collect::<Vec<_>>().join(" "),
        &why,
    ]
    .map(|cell| if cell.is_empty() { "-".into() } else { escape(cell) })
}

fn age(seconds: u64) -> String {
    match seconds {
        ..120 => format!("{seconds}s"),
        120..7200 => format!("{}m", seconds / 60),
        7200..172_800 => format!("{}h", seconds / 3600),
        _ => format!("{}d", seconds / 86_400),
    }
}

/// An array for a list, and otherwise an object.
pub fn json(found: &Shown) -> String {
    let value = match found {
        Shown::List(items) => json!(items),
        Shown::One(item) | Shown::Marked(item) => json!(item),
        Shown::Done(what) => json!({ "done": what }),
    };
    // JSON itself escapes only the first 32 characters.
    let escape_unit = |unit: u16| match u8::try_from(unit) {
        Ok(plain @ ..0x7f) => char::from(plain).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    format!("{value:#}\n").encode_utf16().map(escape_unit).collect()
}
