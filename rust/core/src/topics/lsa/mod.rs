//! The large steps of latent semantic analysis. The small dense algebra between them is LAPACK's.

mod blocks;
mod least_squares;

pub use blocks::{BLOCK, Lanes, SparseMatrix, add_gram_product, project, subtract};
pub use least_squares::least_squares;
