//! Topic models over a matrix of word counts.
//!
//! Parameters are [`table::Table`]s with one row a document or word and one column a topic.

mod coherence;
mod cvb0;
mod dirichlet;
mod document;
mod estimates;
mod fold_in;
mod held_out;
pub mod lsa;
mod mixing;
mod mixture;
mod passes;
mod plsa;
mod solver;
mod start;
mod table;
mod variational;

pub use coherence::co_occurrences;
pub use cvb0::{Cvb0, Smoothing};
pub use document::Patience;
pub use estimates::Estimates;
pub use fold_in::{Inference, Topics};
pub use mixture::Mixture;
pub use plsa::Plsa;
pub use solver::{Documents, Solver};
pub use start::Start;
pub use table::Table;
pub use variational::{Gamma, Variational};
