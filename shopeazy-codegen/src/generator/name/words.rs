//! From any text to the words of an identifier.

use deunicode::deunicode;
use heck::ToSnakeCase;

/// ASCII words in lower case. There are none if the text is all punctuation.
pub fn words(text: &str) -> Vec<String> {
    deunicode(text).to_snake_case().split('_').filter(|w| !w.is_empty()).map(Into::into).collect()
}

/// The text with its punctuation in words, for where that is all that tells two names apart.
pub fn spelled_out(text: &str) -> String {
    let name = |c| {
        Some(match c {
            '+' => "plus",
            '-' => "minus",
            '*' => "star",
            '/' => "slash",
            '<' => "less",
            '>' => "greater",
            '=' => "equal",
            '!' => "not",
            '.' => "dot",
            ',' => "comma",
            ':' => "colon",
            ';' => "semicolon",
            '$' => "dollar",
            '%' => "percent",
            '&' => "and",
            '|' => "pipe",
            '@' => "at",
            '#' => "hash",
            '?' => "question",
            '~' => "tilde",
            '^' => "caret",
            _ => return None,
        })
    };
    text.chars()
        .map(|c| name(c).map_or_else(|| c.to_string(), |name| format!(" {name} ")))
        .collect()
}

/// The text with its last word in the singular, if that looks like an English plural.
pub fn singular(text: &str) -> Option<String> {
    let text = text.trim_end();
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| text.ends_with(ending));
    if let Some(stem) = text.strip_suffix("ies") {
        Some(format!("{stem}y"))
    } else if ends_in(&["sses", "tuses", "xes", "ches", "shes"]) {
        text.strip_suffix("es").map(Into::into)
    } else if ends_in(&["ss", "us", "is", " s"]) {
        None
    } else {
        text.strip_suffix('s').map(Into::into)
    }
}

/// The words of a text, each in the singular, so that `Orders` matches `order`.
pub fn stems(text: &str) -> Vec<String> {
    words(text).into_iter().map(|word| singular(&word).unwrap_or(word)).collect()
}
