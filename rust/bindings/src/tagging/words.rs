//! The words of a text as Python strings. Making one costs more than finding it, so short ones are
//! kept and handed out again.

use std::sync::Mutex;

use latens_core::text::Text;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

use crate::text::{code_points, substring};

const SLOT_BITS: u32 = 16;
/// Three code points fit in a key.
const LONGEST_KEPT: usize = 3;

type Slot = (u64, Option<Py<PyString>>);
static KEPT: Mutex<Vec<Slot>> = Mutex::new(Vec::new());

pub fn words<'py>(text: &Bound<'py, PyString>, ends: &[usize]) -> PyResult<Bound<'py, PyList>> {
    // Never waits, so neither a finaliser that cuts text nor `fork()` can hang on the lock.
    let (mut kept, mut none) = (KEPT.try_lock().ok(), Vec::new());
    kept.iter_mut()
        .for_each(|kept| kept.resize_with(1 << SLOT_BITS, Slot::default));
    let slots = kept.as_deref_mut().unwrap_or(&mut none);
    match code_points(text)? {
        Text::Narrow(units) => list(text, units, ends, slots),
        Text::Wide(units) => list(text, units, ends, slots),
        Text::Full(units) => list(text, units, ends, slots),
    }
}

/// A word, or the error that making it met. It lets a list be filled without a vector first.
struct Word<'py>(PyResult<Bound<'py, PyString>>);

impl<'py> IntoPyObject<'py> for Word<'py> {
    type Target = PyString;
    type Output = Bound<'py, PyString>;
    type Error = PyErr;

    #[inline(always)]
    fn into_pyobject(self, _: Python<'py>) -> PyResult<Self::Output> {
        self.0
    }
}

fn list<'py, U: Copy + Into<u32>>(
    text: &Bound<'py, PyString>,
    units: &[U],
    ends: &[usize],
    slots: &mut [Slot],
) -> PyResult<Bound<'py, PyList>> {
    let py = text.py();
    let spans =
        || (0..ends.len()).map(|index| (if index == 0 { 0 } else { ends[index - 1] }, ends[index]));
    let key_and_slot = |(start, end): (usize, usize)| {
        let at = |i: usize| {
            (u64::from(units[(start + i).min(end - 1)].into()) + 1) * u64::from(start + i < end)
        };
        let key = at(0) | at(1) << 21 | at(2) << 42;
        (
            key,
            (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize,
        )
    };
    // Reading the strings in a loop of their own lets their cache misses overlap.
    let kept = spans()
        .take(1024)
        .filter_map(|span| slots.get(key_and_slot(span).1)?.1.as_ref());
    std::hint::black_box(kept.fold(0, |bits, word| bits ^ word.bind(py).get_type_ptr().addr()));
    let mut word = |(start, end)| {
        let (key, slot) = key_and_slot((start, end));
        match slots.get_mut(slot).filter(|_| end - start <= LONGEST_KEPT) {
            Some((kept_key, Some(word))) if *kept_key == key => Ok(word.bind(py).clone()),
            Some(slot) => substring(text, start..end)
                .inspect(|word| *slot = (key, Some(word.clone().unbind()))),
            None => substring(text, start..end),
        }
    };
    PyList::new(py, spans().map(|span| Word(word(span))))
}
