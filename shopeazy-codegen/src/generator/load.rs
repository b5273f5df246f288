//! A JSON or YAML file as one order-preserving value.

use std::cell::Cell;
use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

const MOST_BYTES: u64 = 64 << 20;
const MOST_DEPTH: usize = 100;
/// Counted with YAML's aliases expanded, which the size of the file does not bound.
const MOST_VALUES: usize = 4_000_000;

/// Reads a `.json` file as JSON, and any other as YAML.
pub fn read(path: &Path) -> Result<Value> {
    let file = File::open(path)?;
    let over = format!("the file is over the limit of {} MiB", MOST_BYTES >> 20);
    ensure!(file.metadata()?.len() <= MOST_BYTES, over);
    let text = io::read_to_string(file.take(MOST_BYTES))?;
    let text = text.trim_start_matches('\u{feff}');
    let tree = Tree { depth: 0, values: &Cell::new(0) };
    if is_json(path) {
        let mut json = serde_json::Deserializer::from_str(text);
        let value = tree.deserialize(&mut json).and_then(|value| json.end().map(|()| value));
        value.map_err(|error| anyhow!("it cannot be read as JSON: {error}"))
    } else {
        check_brackets(text)?;
        let value = tree.deserialize(yaml_serde::Deserializer::from_str(text));
        value.map_err(|error| anyhow!("it cannot be read as YAML: {error}"))
    }
}

pub fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

/// The YAML parser scans the whole text before `Tree` sees any, in time that is quadratic in the
/// depth of brackets. This count includes those in strings, so it leaves a wide margin.
fn check_brackets(text: &str) -> Result<()> {
    let mut open = 0_usize;
    for (line, number) in text.lines().zip(1..) {
        for byte in line.bytes() {
            open = (open + usize::from(b"[{".contains(&byte)))
                .saturating_sub(b"]}".contains(&byte).into());
            ensure!(
                open < 20 * MOST_DEPTH,
                "brackets nest over the limit of {MOST_DEPTH} levels at line {number}"
            );
        }
    }
    Ok(())
}

/// Unlike `Value`'s own visitor, this has limits, refuses a repeated key, follows YAML's `<<`, and
/// takes the integers past 64 bits that JavaScript prints as bounds.
#[derive(Clone, Copy)]
struct Tree<'a> {
    depth: usize,
    values: &'a Cell<usize>,
}

impl Tree<'_> {
    fn child<E: de::Error>(self) -> Result<Self, E> {
        self.values.set(self.values.get() + 1);
        if self.depth >= MOST_DEPTH {
            Err(E::custom(format!("nesting is over the limit of {MOST_DEPTH} levels")))
        } else if self.values.get() > MOST_VALUES {
            Err(E::custom(format!("the document is over the limit of {MOST_VALUES} values")))
        } else {
            Ok(Self { depth: self.depth + 1, ..self })
        }
    }
}

impl<'de> DeserializeSeed<'de> for Tree<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Value, D::Error> {
        input.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident($value:ident: $type:ty) => $json:expr,)*) => {$(
        fn $method<E>(self, $value: $type) -> Result<Value, E> {
            Ok(Value::from($json))
        }
    )*};
}

impl<'de> Visitor<'de> for Tree<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    scalars! {
        visit_bool(value: bool) => value,
        visit_str(value: &str) => value,
        visit_i64(value: i64) => value,
        visit_u64(value: u64) => value,
        visit_f64(value: f64) => value,
        visit_i128(value: i128) => value as f64,
        visit_u128(value: u128) => value as f64,
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = input.next_element_seed(self.child()?)? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let (mut fields, mut merged) = (Map::new(), Vec::new());
        while let Some(key) = input.next_key::<String>()? {
            match input.next_value_seed(self.child()?)? {
                Value::Array(sources) if key == "<<" => merged.extend(sources),
                source @ Value::Object(_) if key == "<<" => merged.push(source),
                _ if fields.contains_key(&key) => {
                    return Err(de::Error::custom(format!("the key {key:?} is repeated")));
                }
                value => drop(fields.insert(key, value)),
            }
        }
        for (key, value) in merged.iter().filter_map(Value::as_object).flatten() {
            fields.entry(key).or_insert_with(|| value.clone());
        }
        Ok(Value::Object(fields))
    }
}
