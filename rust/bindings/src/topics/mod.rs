//! Topic models.

pub mod inference;
pub mod lsa;
pub mod solvers;
