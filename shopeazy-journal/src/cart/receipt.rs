//! Acknowledging one event.

use shopeazy_core::__private::journal::Failure;
use shopeazy_core::Error;

use super::record::{Cart, Subject};
use crate::slot::Slot;

/// Names one event of one cart.
#[derive(Clone)]
pub(super) struct Receipt {
    slot: Slot<Cart>,
    /// `None` if there is nothing to acknowledge.
    event_id: Option<u64>,
}

impl Receipt {
    /// For the event about `subject` that `slot` last saw, if it saw one.
    pub(super) fn of(slot: &Slot<Cart>, subject: &Subject) -> Self {
        let event = slot.seen().events.iter().find(|event| event.subject == *subject);
        Self { slot: slot.clone(), event_id: event.map(|event| event.id) }
    }

    pub(super) fn of_nothing(slot: &Slot<Cart>) -> Self {
        Self { slot: slot.clone(), event_id: None }
    }

    pub(super) fn cart(&self) -> &str {
        &self.slot.key.name
    }

    pub(super) async fn acknowledge(&self) -> Result<(), Error> {
        let Some(id) = self.event_id else { return Ok(()) };
        let acknowledge = move |cart: &mut Cart, _| {
            cart.acknowledge(id);
            Ok(())
        };
        let acknowledged = self.slot.clone().update(acknowledge).await;
        acknowledged.map_err(|cause| Failure::outside_action("acknowledging a cart", cause))
    }
}
