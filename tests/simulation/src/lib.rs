//! The real clients on a virtual clock, against a model of the server.
//!
//! There are no sockets here: with Tokio's clock paused, they would give false timeouts.
#![cfg(test)]

mod calls;
mod carts;
mod database;
mod journal;
mod life;
mod pacing;
mod provider;
mod queue;
mod seeds;
mod server;
mod timing;
mod tokens;
mod world;
