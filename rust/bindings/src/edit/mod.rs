//! Edit distances.

mod alphabet;
pub mod lists;
pub mod pair;
pub mod settings;
mod token_table;
mod units;
