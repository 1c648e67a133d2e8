//! Turns strings, bytes and sequences of tokens into symbols, such that equal items get equal ones.
//!
//! A character is its code point. Other tokens are numbered from above the last code point.

use std::fmt::Display;
use std::sync::Arc;

use latens_core::room::room_for;
use latens_core::tagging::grapheme_ends;
use latens_core::text::Text;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{
    PyByteArray, PyBytes, PyDict, PyFrozenSet, PyList, PyMemoryView, PySet, PyString, PyTuple,
};

use super::token_table::TokenTable;
use super::units::Units;
use crate::call::raise;
use crate::text::code_points;

const FIRST_TOKEN: u32 = char::MAX as u32 + 1;

pub enum Sequence<'py> {
    String(Bound<'py, PyString>),
    Bytes(Bound<'py, PyBytes>),
    Tokens(Box<[u32]>),
}

impl Sequence<'_> {
    #[inline(always)]
    pub fn text(&self) -> PyResult<Text<'_>> {
        match self {
            Self::String(string) => code_points(string),
            Self::Bytes(bytes) => Ok(Text::Narrow(bytes.as_bytes())),
            Self::Tokens(symbols) => Ok(Text::Full(symbols)),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Seen {
    tokens: u32,
    characters: bool,
    strings: bool,
    bytes: bool,
    /// Bytes came first, and so they stand for themselves and characters do not.
    bytes_are_symbols: bool,
    /// What the keys of the costs are: text, bytes, not one code point, not one grapheme.
    priced_text: bool,
    priced_bytes: bool,
    priced_clusters: bool,
    priced_words: bool,
}

impl Seen {
    fn unusable_key(self, item: &Bound<PyAny>, units: Units) -> Option<&'static str> {
        if item.is_instance_of::<PyBytes>() {
            (self.priced_text || self.priced_bytes)
                .then_some("which is bytes. Give their numbers as keys.")
        } else if !item.is_instance_of::<PyString>() {
            None
        } else if self.priced_words {
            Some("since it is not one character. Compare lists of tokens.")
        } else {
            (self.priced_clusters && !units.splits_graphemes())
                .then_some("since it has several code points. Set graphemes=True.")
        }
    }
}

#[derive(Default)]
pub struct Alphabet {
    /// That of some costs or of an index, which this one extends.
    base: Option<Arc<Alphabet>>,
    tokens: TokenTable,
    /// The keys of the costs that are strings.
    keys: Vec<Py<PyString>>,
    seen: Seen,
}

impl Alphabet {
    pub fn extending(base: Option<&Arc<Self>>) -> Self {
        let seen = base.map_or_else(Seen::default, |base| base.seen);
        Self {
            base: base.cloned(),
            seen,
            ..Self::default()
        }
    }

    /// `name` says where the item came from.
    pub fn read<'py>(
        &mut self,
        item: Bound<'py, PyAny>,
        units: Units,
        name: &dyn Display,
    ) -> PyResult<Sequence<'py>> {
        let item = immutable(item)?;
        let (is_string, seen) = (item.is_instance_of::<PyString>(), &mut self.seen);
        seen.strings |= is_string;
        seen.characters |= is_string;
        seen.bytes |= item.is_instance_of::<PyBytes>();
        seen.bytes_are_symbols |= seen.bytes && !seen.characters && seen.tokens == 0;
        if seen.strings && seen.bytes {
            let message = format!("{name} mixes bytes with str. Decode the bytes.");
            return Err(PyTypeError::new_err(message));
        }
        if let Some(fault) = seen.unusable_key(&item, units) {
            return Err(PyValueError::new_err(format!(
                "A key of weights cannot occur in {name}, {fault}"
            )));
        }
        let item = units.of(item)?;
        if let Ok(string) = item.cast::<PyString>() {
            return Ok(Sequence::String(string.clone()));
        }
        if let (Ok(bytes), true) = (item.cast::<PyBytes>(), seen.bytes_are_symbols) {
            return Ok(Sequence::Bytes(bytes.clone()));
        }
        room_for(item.len().unwrap_or(0), 12).map_err(raise)?;
        let tokens = tokens(&item, name)?;
        let mut symbols = Vec::with_capacity(tokens.len());
        for (position, token) in tokens.into_iter().enumerate() {
            let token = if is_string || units.are_code_points() {
                token
            } else {
                units.fold(token)?
            };
            symbols.push(self.symbol(&token, format_args!("{name}[{position}]"))?);
        }
        Ok(Sequence::Tokens(symbols.into()))
    }

    /// The symbol for a key of a table of costs.
    pub fn price(&mut self, token: &Bound<PyAny>) -> PyResult<u32> {
        let symbol = self.symbol(token, "a key of the costs")?;
        self.seen.priced_bytes |= token.is_instance_of::<PyBytes>();
        if let Ok(string) = token.cast::<PyString>() {
            self.seen.priced_text = true;
            self.seen.priced_clusters |= symbol >= FIRST_TOKEN;
            self.seen.priced_words |= grapheme_ends(code_points(string)?).len() != 1;
            self.keys.push(string.clone().unbind());
        }
        Ok(symbol)
    }

    /// Refuses keys of costs that folding would remove from every sequence.
    pub fn check_keys(&self, py: Python, units: Units) -> PyResult<()> {
        for key in self.keys.iter().take_while(|_| !units.are_code_points()) {
            let (key, folded) = (key.bind(py), units.fold(key.bind(py).clone().into_any())?);
            if folded.ne(key)? {
                return Err(PyValueError::new_err(format!(
                    "weights has the key {key:?}, but the text is folded first. Write it as {folded:?}."
                )));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn symbol(&mut self, token: &Bound<PyAny>, name: impl Display) -> PyResult<u32> {
        if self.seen.bytes_are_symbols {
            if self.seen.tokens == 0 {
                for byte in 0..256_u32 {
                    let number = byte.into_pyobject(token.py())?.into_any();
                    self.add(hash(&number, &name)?, number, byte)?;
                }
            }
        } else if let Ok(string) = token.cast::<PyString>() {
            let character = match code_points(string)? {
                Text::Narrow(&[only]) => Some(only.into()),
                Text::Wide(&[only]) => Some(only.into()),
                Text::Full(&[only]) => Some(only),
                _ => None,
            };
            if let Some(character) = character {
                self.seen.characters = true;
                return Ok(character);
            }
        }
        let hash = hash(token, &name)?;
        for alphabet in std::iter::successors(Some(&*self), |alphabet| alphabet.base.as_deref()) {
            for (known, symbol) in alphabet.tokens.with_hash(hash) {
                if known.is(token) || token.eq(known)? {
                    return Ok(symbol);
                }
            }
        }
        let symbol = FIRST_TOKEN + self.seen.tokens;
        self.add(hash, token.clone(), symbol).map(|()| symbol)
    }

    #[inline(always)]
    fn add(&mut self, hash: u64, token: Bound<PyAny>, symbol: u32) -> PyResult<()> {
        self.seen.tokens += 1;
        self.tokens
            .insert(hash, token.unbind(), symbol)
            .map_err(raise)
    }
}

/// A bytearray, or a view of bytes, as bytes. Anything else as it is.
pub fn immutable(item: Bound<PyAny>) -> PyResult<Bound<PyAny>> {
    let is_view = item.is_exact_instance_of::<PyMemoryView>() && item.getattr("format")?.eq("B")?;
    if is_view || item.is_exact_instance_of::<PyByteArray>() {
        return item.py().get_type::<PyBytes>().call1((item,));
    }
    Ok(item)
}

#[inline(always)]
fn hash(token: &Bound<PyAny>, name: &impl Display) -> PyResult<u64> {
    match token.hash() {
        Ok(hash) => Ok(hash as u64),
        Err(error) if error.is_instance_of::<PyTypeError>(token.py()) => {
            Err(PyTypeError::new_err(format!(
                "{name} is {}, which is not hashable. Use tuples.",
                brief(token)
            )))
        }
        Err(error) => Err(error),
    }
}

/// A copy, which no token's `__eq__` can change while it is read.
pub fn tokens<'py>(
    item: &Bound<'py, PyAny>,
    name: &dyn Display,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    if let Ok(list) = item.cast::<PyList>() {
        return Ok(list.iter().collect());
    }
    if let Ok(tuple) = item.cast::<PyTuple>() {
        return Ok(tuple.iter().collect());
    }
    let has_no_order = item.is_instance_of::<PySet>()
        || item.is_instance_of::<PyFrozenSet>()
        || item.is_instance_of::<PyDict>();
    // NumPy's own scalars are slow to make and to compare.
    let items = match item.getattr_opt(intern!(item.py(), "tolist"))? {
        Some(to_list) => to_list.call0()?,
        None => item.clone(),
    };
    match items.try_iter() {
        Ok(items) if !has_no_order => items.collect(),
        _ => Err(PyTypeError::new_err(format!(
            "{name} is {}. Give a string, bytes or a sequence of tokens, and \"\" for what is missing.",
            brief(item)
        ))),
    }
}

pub fn brief(item: &Bound<PyAny>) -> String {
    format!("{item:?}").chars().take(40).collect()
}
