//! What this shop shares with the checkout page, which includes this folder.

pub mod attempt;
pub mod form;
pub mod lookup;
pub mod view;
