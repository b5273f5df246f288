//! Names come from shoppers and codes from a server, so neither may reach a terminal as it is.

/// Spells out what is not printable, such as an escape or a change of direction.
pub fn escape(text: &str) -> String {
    text.escape_debug().to_string().replace("\\\"", "\"").replace("\\'", "'")
}
