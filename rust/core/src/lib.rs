//! The algorithms of latens. Nothing here knows Python: views go in, typed errors come out.

pub mod buffer;
pub mod edit;
pub mod error;
pub mod hmm;
pub mod order;
pub mod packing;
pub mod parallel;
pub mod ragged;
mod random;
pub mod ranking;
pub mod room;
pub mod simd;
pub mod sparse;
pub mod tagging;
pub mod text;
pub mod topics;
pub mod transport;
