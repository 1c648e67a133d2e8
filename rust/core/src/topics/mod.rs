//! Topic models over a matrix of word counts.
//!
//! Parameters are [`table::Table`]s with one row a document or word and one column a topic.

mod cvb0;
mod dirichlet;
mod fold_in;
mod held_out;
mod mixing;
mod passes;
mod plsa;
mod start;
mod table;

pub use cvb0::Cvb0;
pub use fold_in::Topics;
pub use plsa::Plsa;
pub use start::Start;
