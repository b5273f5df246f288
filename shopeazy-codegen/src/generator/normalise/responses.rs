//! What an operation responds with.

use anyhow::Result;
use http::StatusCode;
use serde_json::Value;

use super::bodies::best_media;
use super::hint::Hint;
use super::node::Node;
use super::{Normaliser, Schema};
use crate::generator::model::{
    Case, Docs, Encoding, Failure, Model, Name, Response, Shape, Tag, Type, Union,
};

impl<'d> Normaliser<'d> {
    /// With a status that gives it.
    pub fn response(
        &mut self,
        operation: &Node<'d>,
        name: &str,
    ) -> Result<(Response, Option<u16>)> {
        let (successes, _) = responses(operation);
        let mut contents: Vec<(Content<'d>, Vec<&str>)> = Vec::new();
        for (status, node) in &successes {
            let content = if *status == "204" { Content::Nothing } else { self.content(node)? };
            match contents.iter_mut().find(|(other, _)| other.gist() == content.gist()) {
                Some((_, statuses)) => {
                    node.get("content").inspect(Node::count_as_read);
                    statuses.push(status);
                }
                None => contents.push((content, vec![status])),
            }
        }
        let json =
            contents.iter().filter(|(content, _)| matches!(content, Content::Json(_))).count();
        let has_body = |(content, _): &&(Content<'d>, _)| !matches!(content, Content::Nothing);
        let usual = contents.iter().find(has_body).or(contents.first());
        let status = usual.and_then(|(_, statuses)| statuses[0].parse().ok());
        let status = status.filter(|status| (200..300).contains(status));
        let mut cases = Vec::new();
        for (content, statuses) in contents {
            let label = format!("status {}", statuses[0]);
            let words = if json == 1 { "" } else { statuses[0] };
            let ty = match content {
                Content::Bytes => return Ok((Response::Bytes, status)),
                Content::Nothing => Type::Null,
                Content::Json(None) => Type::Any,
                Content::Json(Some(schema)) => {
                    self.type_of(&schema, &Hint::whole(format!("{name} response {words}")))?
                }
            };
            let tags = statuses.into_iter().flat_map(spell_out).collect();
            cases.push(Case { name: Name::hint(label), ty, tags });
        }
        Ok((self.by_status(cases, operation, name), status))
    }

    pub fn errors(&mut self, operation: &Node<'d>, name: &str) -> Result<Vec<Failure>> {
        let mut errors = Vec::new();
        for (status, node) in responses(operation).1 {
            let Some(response) = self.follow(&node)? else { continue };
            let reason = status.parse().ok().and_then(|it: StatusCode| it.canonical_reason());
            let shared = response.place.strip_prefix("#/components/responses/");
            let words = match shared {
                Some(shared) => format!("{shared} body"),
                None => format!(
                    "{name} {} error body",
                    reason.unwrap_or_default().trim_end_matches("Error")
                ),
            };
            let mut ty = None;
            if let Content::Json(Some(schema)) = self.content(&response)? {
                let hint = Hint { meaning: Some("an error".to_owned()), ..Hint::whole(words) };
                let schema = Schema::of(&[schema])?;
                let found = self.resolve(&schema, &hint)?;
                match schema.text("x-evidence") {
                    Some("assumed") => self.assumed_errors.push(found),
                    _ => ty = Some(found).filter(|ty| *ty != Type::Any),
                }
            }
            errors.push(Failure {
                status: status.to_owned(),
                description: response.docs().text,
                ty,
            });
        }
        Ok(errors)
    }

    pub fn note_if_only_redirects(&mut self, operation: &Node<'d>) -> bool {
        let (successes, others) = responses(operation);
        let only_redirects = successes.is_empty() && others.iter().any(|(it, _)| is_redirect(it));
        if only_redirects {
            let why = "its only success is a redirect, which is never followed, so each call gives \
                       an error that holds the `Location`";
            self.api.warnings.insert(operation.note(why));
        }
        only_redirects
    }

    fn by_status(&mut self, mut cases: Vec<Case>, operation: &Node<'d>, name: &str) -> Response {
        let with_body: Vec<_> = cases.iter().filter(|case| case.ty != Type::Null).collect();
        match with_body[..] {
            [] => Response::Nothing,
            [only] if cases.len() == 1 => Response::Json(only.ty.clone()),
            [only] => Response::Json(only.ty.clone().or_null()),
            _ => {
                // The first case that lists a status reads it, so a range goes last.
                cases.sort_by_key(|case| case.tags.len() >= spell_out("2XX").len());
                Response::Json(Type::Model(self.api.models.add(Model {
                    name: Name::hint(format!("{name} response")),
                    place: format!("{}/responses", operation.place),
                    docs: Docs { text: "A response, by its status.".into(), ..Docs::default() },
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
            Some((.., media)) => {
                media.count_as_read();
                Content::Bytes
            }
        })
    }
}

type Responses<'d> = Vec<(&'d str, Node<'d>)>;

/// The successes, and the others.
fn responses<'d>(operation: &Node<'d>) -> (Responses<'d>, Responses<'d>) {
    let mut all = operation.entries_of("responses");
    all.retain(|(status, _)| !status.starts_with("x-"));
    let says_how_it_ends = all.iter().any(|(it, _)| it.starts_with('2') || is_redirect(it));
    all.into_iter()
        .partition(|(it, _)| it.starts_with('2') || !says_how_it_ends && *it == "default")
}

fn is_redirect(status: &str) -> bool {
    status.starts_with('3') && status != "304"
}

enum Content<'d> {
    Nothing,
    Bytes,
    Json(Option<Node<'d>>),
}

impl<'d> Content<'d> {
    /// Equal for two responses that are written the same way.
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
