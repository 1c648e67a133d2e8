//! Segmenters and taggers.

pub mod segmenter;
pub mod tagger;
mod words;

use latens_core::text::Text;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::text::code_points;

type Strings<'py> = Vec<Bound<'py, PyString>>;

/// Tasks hold about this many characters or tokens.
const TASK_SIZE: usize = 1 << 13;

fn texts<'a>(strings: &'a Strings) -> PyResult<Vec<Text<'a>>> {
    strings.iter().map(code_points).collect()
}

/// Runs of `items` that are each about one task's worth.
fn tasks<T>(items: &[T], size: impl Fn(&T) -> usize) -> Vec<&[T]> {
    let mut filled = 0;
    let is_full = |item: &T| {
        filled = if filled >= TASK_SIZE { 0 } else { filled } + size(item) + 1;
        filled >= TASK_SIZE
    };
    items.split_inclusive(is_full).collect()
}
