//! The real call and retry logic on a virtual clock, against a model of the server.
//!
//! There are no sockets here: with tokio's clock paused, they would give false timeouts.

mod histories;
mod timing;
mod world;
