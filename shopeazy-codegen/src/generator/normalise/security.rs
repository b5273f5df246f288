//! Credentials that an operation needs beside the bearer token, which every call has.

use anyhow::Result;

use super::Normaliser;
use super::node::Node;
use super::parameters::Parameters;
use crate::generator::model::{Docs, Location, Note, Parameter, Type};

enum Scheme {
    Bearer,
    Key(Parameter),
    Unsendable(Note),
}

/// One of the sets of schemes that an operation accepts.
#[derive(Default)]
struct Requirement {
    has_bearer: bool,
    keys: Vec<Parameter>,
    problems: Vec<Note>,
}

impl<'d> Normaliser<'d> {
    pub fn add_credentials(&mut self, operation: &Node<'d>, to: &mut Parameters) -> Result<()> {
        let Some(list) = operation.get("security").or_else(|| self.root.get("security")) else {
            return Ok(());
        };
        list.count_as_read();
        let choices: Result<Vec<_>> = list.items().iter().map(|it| self.requirement(it)).collect();
        let mut choices = choices?;
        choices.sort_by_key(|it| (it.problems.len(), it.keys.len(), !it.has_bearer));
        let mut choices = choices.into_iter();
        let Some(best) = choices.next() else { return Ok(()) };
        self.api.warnings.extend(best.problems);

        // A key that another choice adds to the token may unlock more.
        let extras = choices.filter(|it| it.has_bearer && it.problems.is_empty());
        let extras =
            extras.flat_map(|it| it.keys).map(|key| Parameter { is_required: false, ..key });
        for mut key in best.keys.into_iter().chain(extras) {
            let is_same = |other: &Parameter| other.is_at(key.location, &key.wire_name);
            if to.arguments.iter().chain(&to.optional).any(|it| is_same(it) && it.is_credential) {
                continue;
            }
            // Some documents declare it as a parameter too.
            let was_argument = to.arguments.extract_if(.., |it| is_same(it)).count() > 0;
            to.optional.retain(|it| !is_same(it));
            key.is_required |= was_argument;
            if key.is_required { &mut to.arguments } else { &mut to.optional }.push(key);
        }
        Ok(())
    }

    fn requirement(&mut self, node: &Node<'d>) -> Result<Requirement> {
        let mut requirement = Requirement::default();
        for (name, entry) in node.entries() {
            match self.scheme(name, &entry)? {
                Scheme::Bearer if requirement.has_bearer => requirement
                    .problems
                    .push(entry.note("it needs two bearer tokens, and a call can send only one")),
                Scheme::Bearer => requirement.has_bearer = true,
                Scheme::Key(key) => requirement.keys.push(key),
                Scheme::Unsendable(why) => requirement.problems.push(why),
            }
        }
        Ok(requirement)
    }

    fn scheme(&mut self, name: &str, used_at: &Node<'d>) -> Result<Scheme> {
        let declared =
            self.root.get("components").and_then(|it| it.get("securitySchemes")?.get(name));
        let Some(node) = declared.map(|node| self.follow(&node)).transpose()?.flatten() else {
            return Ok(Scheme::Unsendable(used_at.note("this security scheme is not declared")));
        };
        let unsendable = |why| {
            Scheme::Unsendable(node.note(format!("the clients cannot send this scheme: {why}")))
        };
        let location = Location::ALL.into_iter().find(|it| Some(it.name()) == node.text("in"));
        let is_bearer = node.text("scheme").is_some_and(|it| it.eq_ignore_ascii_case("bearer"));
        Ok(match (node.text("type"), location.zip(node.text("name"))) {
            (Some("oauth2" | "openIdConnect"), _) => Scheme::Bearer,
            (Some("http"), _) if is_bearer => Scheme::Bearer,
            (Some("apiKey"), Some((Location::Header, header)))
                if header.eq_ignore_ascii_case("authorization") =>
            {
                unsendable("`Authorization` always holds `Bearer` and the client's token")
            }
            (Some("apiKey"), Some((location, wire_name))) if location != Location::Path => {
                let text = format!("A credential, sent as the {} `{wire_name}`.", location.name());
                let text = [&*node.docs().text, &text].join(" ").trim_start().to_owned();
                Scheme::Key(Parameter {
                    name: name.to_owned(),
                    ty: Type::Secret,
                    docs: Docs { text, ..Docs::default() },
                    is_credential: true,
                    ..Parameter::new(wire_name, location)
                })
            }
            _ => unsendable("they send a bearer token and API keys"),
        })
    }
}
