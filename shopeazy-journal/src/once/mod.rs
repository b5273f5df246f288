//! Named actions: `once`, and what goes with it.

pub(crate) mod send;
