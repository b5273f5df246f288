//! The bodies of the requests that the server sends: webhooks and callbacks.

use anyhow::Result;

use super::bodies::best_media;
use super::hint::Hint;
use super::node::Node;
use super::{METHODS, Normaliser};
use crate::generator::model::{Encoding, Webhook};

impl<'d> Normaliser<'d> {
    /// OpenAPI 3.0 has no `webhooks`, so its documents use the extension.
    pub fn read_webhooks(&mut self) -> Result<()> {
        let items = ["webhooks", "x-webhooks"].map(|key| self.root.entries_of(key));
        items.iter().flatten().try_for_each(|(name, item)| self.webhook(name, item))
    }

    pub fn read_callbacks(&mut self, operation: &Node<'d>, operation_name: &str) -> Result<()> {
        for (name, callback) in operation.entries_of("callbacks") {
            for (_, item) in self.follow(&callback)?.iter().flat_map(Node::entries) {
                self.webhook(&format!("{operation_name} {name}"), &item)?;
            }
        }
        Ok(())
    }

    fn webhook(&mut self, name: &str, item: &Node<'d>) -> Result<()> {
        let Some(item) = self.follow(item)? else { return Ok(()) };
        for body in METHODS.iter().filter_map(|method| item.get(method)?.get("requestBody")) {
            if let Some(body) = self.follow(&body)?
                && let Some((Encoding::Json, _, media)) = best_media(&body)
                && let Some(schema) = media.get("schema")
            {
                let ty = self.type_of(&schema, &Hint::whole(format!("{name} webhook")))?;
                self.api.webhooks.push(Webhook { name: name.to_owned(), ty });
            }
        }
        Ok(())
    }
}
