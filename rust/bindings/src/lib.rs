//! `latens._core`: converts arguments, releases the GIL and calls the core.

mod call;
mod edit;
mod hmm;
mod numbers;
mod ranking;
mod sparse;
mod tagging;
mod text;
mod topics;
mod transport;

#[pyo3::pymodule]
mod _core {
    use latens_core::simd;
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::edit::lists::{Index, fill_matrix, fill_pairs};

    #[pymodule_export]
    use crate::edit::pair::{
        Alignment, damerau_levenshtein, hamming, indel, jaro_winkler, levenshtein, osa, similarity,
    };

    #[pymodule_export]
    use crate::edit::settings::{Costs, Metric};

    #[pymodule_export]
    use crate::hmm::Hmm;

    #[pymodule_export]
    const MAX_STATES: usize = latens_core::hmm::MAX_STATES;

    #[pymodule_export]
    use crate::numbers::{as_floats, order};

    #[pymodule_export]
    use crate::ranking::{areas, bootstrap_areas, curve};

    #[pymodule_export]
    use crate::sparse::{is_tidy, totals};

    #[pymodule_export]
    use crate::tagging::segmenter::{Segmenter, dictionary_entries, graphemes};

    #[pymodule_export]
    use crate::tagging::tagger::Tagger;

    #[pymodule_export]
    const MAX_TAGS: usize = latens_core::tagging::MAX_TAGS;

    #[pymodule_export]
    use crate::text::{Census, Counter, TermRules, digest_terms, fold_word, stop_word_lists};

    #[pymodule_export]
    use crate::topics::inference::{co_occurrences, complete, fold_in};

    #[pymodule_export]
    use crate::topics::lsa::{SparseMatrix, add_gram_product, least_squares, project, subtract};

    #[pymodule_export]
    use crate::topics::solvers::{Cvb0, Mixture, Plsa, Variational};

    #[pymodule_export]
    use crate::transport::{
        Bags, Distances, along_line, check_totals, emd, emd_pairwise, sinkhorn, total_mass,
        transport_plan,
    };

    #[pymodule_export]
    const BLOCK: usize = latens_core::topics::lsa::BLOCK;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// A 64-bit checksum, the same on every machine.
    #[pyfunction]
    fn digest(py: Python, bytes: numpy::PyReadonlyArray1<u8>) -> PyResult<u64> {
        let bytes = bytes.as_slice()?;
        Ok(py.detach(|| latens_core::packing::digest(bytes)))
    }

    /// Raises MemoryError unless there is room for so many items of that size. Copying a call's
    /// arguments takes memory before the call can look for any.
    #[pyfunction]
    fn room_for(count: usize, size: usize) -> PyResult<()> {
        latens_core::room::room_for(count, size).map_err(crate::call::raise)
    }

    #[pyfunction]
    fn recycle_on_this_thread() {
        latens_core::buffer::recycle_on_this_thread();
    }

    /// The first number in OMP_NUM_THREADS, or 0. Python takes a microsecond to miss a variable.
    #[pyfunction]
    fn threads_in_environment() -> usize {
        let setting = std::env::var("OMP_NUM_THREADS").unwrap_or_default();
        setting
            .split(',')
            .next()
            .and_then(|first| first.trim().parse().ok())
            .unwrap_or(0)
    }

    /// The cores that this process may use, within its affinity mask and container quota.
    #[pyfunction]
    fn available_cores() -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }

    /// The instruction set in use: "avx512", "avx2", "neon" or "baseline".
    #[pyfunction]
    fn simd_level() -> PyResult<&'static str> {
        crate::call::level().map(simd::name)
    }
}
