//! `latens._core`: converts arguments, releases the GIL and calls the core.

mod call;
mod sparse;
mod text;
mod topics;

#[pyo3::pymodule]
mod _core {
    use latens_core::simd;
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::sparse::totals;

    #[pymodule_export]
    use crate::text::{Census, Counter, TermRules, fold_word, stop_word_lists};

    #[pymodule_export]
    use crate::topics::{Cvb0, Plsa, complete, fold_in};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// The cores that this process may use, within its affinity mask and container quota.
    #[pyfunction]
    fn available_cores() -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }

    /// The instruction set in use: "avx512", "avx2", "neon" or "baseline".
    #[pyfunction]
    fn simd_level() -> PyResult<&'static str> {
        simd::level().map(simd::name).map_err(crate::call::raise)
    }
}
