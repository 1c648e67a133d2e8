//! Two strings of at most 64 symbols. One vector comparison finds a symbol's rows: no table.

use std::num::Wrapping;

use fearless_simd::prelude::*;

use super::recurrence::{Column, Rule, Slopes, for_rule};
use super::symbols::Symbol;
use crate::text::Text;

/// Most words fit in this many symbols, and a machine word has a bit for `LINE` of them.
pub const WORD: usize = 16;
pub const LINE: usize = 64;

/// Copies a string of at most `L` symbols, in four overlapping pieces: a loop would be mispredicted.
#[inline(always)]
pub fn pad<T: Symbol, U: Symbol, const L: usize>(string: &[T], row: &mut [U; L]) {
    #[inline(always)]
    fn pieces<T: Symbol, U: Symbol, const P: usize>(string: &[T], row: &mut [U]) {
        for piece in 0..4 {
            let first = (piece * P).min(string.len() - P);
            let mut symbols = [U::zeroed(); P];
            for (to, &from) in symbols.iter_mut().zip(&string[first..first + P]) {
                *to = U::truncated(from.into());
            }
            row[first..first + P].copy_from_slice(&symbols);
        }
    }
    match string.len() {
        0 => {}
        1..4 => pieces::<T, U, 1>(string, row),
        length if L == WORD || length <= WORD => pieces::<T, U, 4>(string, row),
        _ => pieces::<T, U, 16>(string, row),
    }
}

/// The text must be no wider than `U`.
#[inline(always)]
pub fn pad_text<U: Symbol, const L: usize>(text: Text, row: &mut [U; L]) {
    match text {
        Text::Narrow(symbols) => pad(symbols, row),
        Text::Wide(symbols) if size_of::<U>() >= 2 => pad(symbols, row),
        Text::Full(symbols) if size_of::<U>() == 4 => pad(symbols, row),
        _ => unreachable!("callers choose the wider of two texts"),
    }
}

/// The distance between `rows`, of at most `L` symbols, and `columns`.
#[inline(always)]
pub fn distance<S: Simd, U: Symbol, const L: usize>(
    simd: S,
    rule: Rule,
    rows: &[U],
    columns: &[U],
) -> usize {
    let last = sweep::<S, U, L>(simd, rule, rows, columns, |_| {});
    Slopes::descend(&[last], columns.len(), rows.len())
}

/// Shows `visit` each column after the first, and returns the last.
#[inline(always)]
pub fn sweep<S: Simd, U: Symbol, const L: usize>(
    simd: S,
    rule: Rule,
    rows: &[U],
    columns: &[U],
    mut visit: impl FnMut(Slopes),
) -> Slopes {
    let mut row = [U::zeroed(); L];
    pad(rows, &mut row);
    let mut column = Column::first(Wrapping(0));
    for_rule!(rule => for &symbol in columns {
        column.advance(rule, Wrapping(U::places(simd, &row, symbol)), [Wrapping(0); 5]);
        visit(Slopes::of(&column));
    });
    Slopes::of(&column)
}
