//! Hidden Markov models: one trellis for every emission family and every question.
//!
//! Eight pieces of data advance together, one in each lane of a vector: eight short sequences, or
//! eight consecutive stretches of a long one. From the bottom up:
//!
//! - `arithmetic`, `matrix` and `sweep` hold the recurrence;
//! - `relay` joins consecutive pieces, and `sheet` is the lattice of one bundle of pieces;
//! - `plan` cuts the data into bundles and tasks, and `trellis` runs them in order;
//! - `filter`, `smooth`, `viterbi` and `paths` read their answers off the lattice.

mod arithmetic;
mod chain;
pub mod emission;
mod filter;
mod grids;
mod matrix;
mod observations;
mod paths;
mod plan;
mod relay;
mod rows;
mod sheet;
mod smooth;
mod sweep;
mod trellis;
mod viterbi;

pub use chain::{Chain, MAX_STATES};
pub use observations::Observations;
pub use smooth::Statistics;
pub use trellis::{Data, Trellis};
