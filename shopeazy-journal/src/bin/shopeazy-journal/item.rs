//! A cart or an action as it is shown: why it is open, and whether that needs a person.

use std::slice;
use std::time::Duration;

use serde::Serialize;
use shopeazy_journal::{Error, Stage, Status, Unfinished};

/// After this, nothing can be resent under an action's key.
const KEY_LIFE: Duration = Duration::from_hours(23);

/// What a command has to show.
pub enum Shown {
    List(Vec<Item>),
    One(Item),
    /// As it stands after the mark.
    Marked(Item),
    Done(&'static str),
}

impl Shown {
    pub fn items(&self) -> &[Item] {
        match self {
            Self::List(items) => items,
            Self::One(item) | Self::Marked(item) => slice::from_ref(item),
            Self::Done(_) => &[],
        }
    }
}

/// Scripts read these fields from `--json`.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    pub kind: &'static str,
    pub name: String,
    pub state: String,
    pub needs_person: bool,
    pub why: String,
    pub age_seconds: u64,
    pub seconds_in_state: u64,
    pub store_key_fingerprint: Option<String>,
    /// Known only in a list.
    pub operation: Option<String>,
    /// The highest version of a name of `latest`.
    pub version: Option<u64>,
    pub order_ids: Vec<String>,
    pub orders: Vec<Order>,
    /// The orders to refund.
    pub also_paid: Vec<String>,
    /// What the lookup said when it asked for a person.
    pub note: Option<String>,
    pub http_status: Option<u16>,
    pub code: Option<String>,
    pub request_id: Option<String>,
}

#[derive(Serialize)]
pub struct Order {
    pub id: String,
    pub state: &'static str,
}

impl Item {
    pub fn cart(status: &Status, patience: Duration) -> Self {
        let is_late = status.time_in_state() >= patience;
        let (why, needs_person) = match (status.reason(), status.state()) {
            (Some(reason), _) => (reason.to_string(), true),
            _ if status.overdue_by() > patience => {
                ("recovery is overdue, so it is not running or not keeping up".into(), true)
            }
            (_, Stage::Running) => (RUNNING.into(), false),
            (_, Stage::InDoubt) => ("recovery has yet to find out how it ended".into(), is_late),
            (_, Stage::Started) => {
                ("its money has not been seen, and its page may be open".into(), false)
            }
            (_, Stage::Processing) => ("its money is on its way".into(), false),
            _ if status.is_unacknowledged() => {
                ("the app has yet to acknowledge it".into(), is_late)
            }
            _ => (
                "it is settled, but for any payment that was given up and is still watched".into(),
                false,
            ),
        };
        Self { kind: "cart", why, needs_person, ..Self::of(status) }
    }

    pub fn action(status: &Status, patience: Duration) -> Self {
        let (why, needs_person) = match status.state() {
            Stage::Running => (RUNNING, false),
            Stage::Done => ("it is settled", false),
            Stage::VersionOnly => ("no lower version is sent", false),
            _ if status.age() >= KEY_LIFE => {
                ("it may have happened, and its key has expired", true)
            }
            _ => ("it may have happened, and has yet to be finished", status.age() >= patience),
        };
        Self { kind: "action", why: why.into(), needs_person, ..Self::of(status) }
    }

    pub fn unreadable(entry: &Unfinished, error: &Error) -> Self {
        Self {
            kind: "action",
            name: entry.name().to_owned(),
            state: Stage::NeedsReview.to_string(),
            needs_person: true,
            why: error.to_string(),
            age_seconds: entry.age().as_secs(),
            seconds_in_state: entry.age().as_secs(),
            ..Self::default()
        }
    }

    fn of(status: &Status) -> Self {
        Self {
            name: status.name().to_owned(),
            state: status.state().to_string(),
            age_seconds: status.age().as_secs(),
            seconds_in_state: status.time_in_state().as_secs(),
            store_key_fingerprint: status.store_key_fingerprint().map(Into::into),
            version: status.version(),
            order_ids: status.order_ids().to_vec(),
            orders: status.orders().map(|(id, state)| Order { id: id.to_owned(), state }).collect(),
            also_paid: status.also_paid().to_vec(),
            note: status.note().map(Into::into),
            http_status: status.http_status().map(|status| status.as_u16()),
            code: status.code().map(Into::into),
            request_id: status.request_id().map(Into::into),
            ..Self::default()
        }
    }
}

const RUNNING: &str = "a call is running";
