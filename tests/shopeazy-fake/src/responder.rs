//! Responses that a test supplies.

use std::cell::Cell;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use http::StatusCode;

use crate::route::Route;
use crate::{ReceivedRequest, Reply};

pub(crate) type Respond = Box<dyn FnMut(&ReceivedRequest, Reply) -> Reply + Send>;

thread_local! {
    /// A responder runs while the fake is locked, so asking the fake anything would hang.
    pub(crate) static IS_RESPONDING: Cell<bool> = const { Cell::new(false) };
}

#[derive(Default)]
pub(crate) struct Responders {
    pub all: Vec<(Route, Respond)>,
    /// The message of the first responder that panicked.
    pub panic: Option<String>,
}

impl Responders {
    /// Passes the usual reply through each responder of the request's route, oldest first.
    pub(crate) fn apply(&mut self, request: &ReceivedRequest, usual: Reply) -> Reply {
        let mut reply = usual;
        for (route, respond) in self.all.iter_mut().filter(|(route, _)| request.is_for(route)) {
            // To a client, a panic inside wiremock would look like a lost response.
            IS_RESPONDING.set(true);
            let result = catch_unwind(AssertUnwindSafe(|| respond(request, reply)));
            IS_RESPONDING.set(false);
            reply = match result {
                Ok(reply) => reply,
                Err(payload) => {
                    let text = payload.downcast_ref::<String>().map(String::as_str);
                    let text = text.or(payload.downcast_ref().copied()).unwrap_or("no message");
                    let message = format!("the responder of {route} panicked: {text}");
                    let message = self.panic.get_or_insert(message);
                    return Reply::uncoded(StatusCode::INTERNAL_SERVER_ERROR, message);
                }
            };
        }
        reply
    }
}

impl fmt::Debug for Responders {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.all.iter().map(|(route, _)| route)).finish()
    }
}
