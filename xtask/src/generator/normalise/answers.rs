//! What an operation answers with.

use anyhow::Result;
use serde_json::Value;

use super::Normaliser;
use super::bodies::best_media;
use super::node::Node;
use super::types::Hint;
use crate::generator::model::{Answer, Case, Docs, Encoding, Model, Name, Shape, Tag, Type, Union};

impl<'d> Normaliser<'d> {
    pub fn answer(&mut self, operation: &Node<'d>, name: &str) -> Result<Answer> {
        let responses = operation.entries_of("responses");
        let has_2xx = responses.iter().any(|(status, _)| status.starts_with('2'));
        let is_success = |status: &str| status.starts_with('2') || !has_2xx && status == "default";
        let (successes, errors): (Vec<_>, Vec<_>) =
            responses.into_iter().partition(|(status, _)| is_success(status));
        for (_, node) in errors.iter().filter(|(status, _)| !status.starts_with("x-")) {
            if let Content::Json(Some(schema)) = self.content(node)? {
                let ty = self.type_of(&schema, &Hint::whole(format!("{name} error")))?;
                self.error_bodies.push(ty);
            }
        }

        let mut contents: Vec<(Content<'d>, Vec<&str>)> = Vec::new();
        for (status, node) in &successes {
            let content = if *status == "204" { Content::Nothing } else { self.content(node)? };
            match contents.iter_mut().find(|(other, _)| other.gist() == content.gist()) {
                Some((_, statuses)) => statuses.push(status),
                None => contents.push((content, vec![status])),
            }
        }
        let json =
            contents.iter().filter(|(content, _)| matches!(content, Content::Json(_))).count();
        let mut cases = Vec::new();
        for (content, statuses) in contents {
            let label = format!("status {}", statuses[0]);
            let words = if json == 1 { "" } else { statuses[0] };
            let ty = match content {
                Content::Bytes => return Ok(Answer::Bytes),
                Content::Nothing => Type::Null,
                Content::Json(None) => Type::Any,
                Content::Json(Some(schema)) => {
                    self.type_of(&schema, &Hint::whole(format!("{name} response {words}")))?
                }
            };
            let tags = statuses.into_iter().flat_map(spell_out).collect();
            cases.push(Case { name: Name::hint(label), ty, tags });
        }
        Ok(self.by_status(cases, operation, name))
    }

    fn by_status(&mut self, mut cases: Vec<Case>, operation: &Node<'d>, name: &str) -> Answer {
        let with_body: Vec<_> = cases.iter().filter(|case| case.ty != Type::Null).collect();
        match with_body[..] {
            [] => Answer::Nothing,
            [only] if cases.len() == 1 => Answer::Json(only.ty.clone()),
            [only] => Answer::Json(only.ty.clone().or_null()),
            _ => {
                // The first case that lists a status reads it, so a range goes last.
                cases.sort_by_key(|case| case.tags.len() >= spell_out("2XX").len());
                Answer::Json(Type::Model(self.api.models.add(Model {
                    name: Name::hint(format!("{name} response")),
                    place: format!("{}/responses", operation.place),
                    docs: Docs { text: "An answer, by its status.".into(), ..Docs::default() },
                    shape: Shape::Union(Union { tag: Tag::Status, cases }),
                })))
            }
        }
    }

    fn content(&mut self, response: &Node<'d>) -> Result<Content<'d>> {
        let Some(response) = self.follow(response)? else { return Ok(Content::Json(None)) };
        Ok(match best_media(&response) {
            None => Content::Nothing,
            Some((Encoding::Json, _, media)) => Content::Json(media.get("schema")),
            Some(_) => Content::Bytes,
        })
    }
}

enum Content<'d> {
    Nothing,
    Bytes,
    Json(Option<Node<'d>>),
}

impl<'d> Content<'d> {
    /// Equal for two answers that are written the same way.
    fn gist(&self) -> (std::mem::Discriminant<Self>, Option<&'d Value>) {
        let schema = if let Self::Json(Some(schema)) = self { Some(schema.value) } else { None };
        (std::mem::discriminant(self), schema)
    }
}

fn spell_out(status: &str) -> Vec<String> {
    match status.parse::<u16>() {
        Ok(_) => vec![status.to_owned()],
        Err(_) => (200..=208).map(|status| status.to_string()).collect(),
    }
}
