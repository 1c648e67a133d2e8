//! Rewrites a text as folded words with spaces between them, in UTF-8.
//!
//! A run of Chinese characters is cut by the built-in dictionary.

use super::characters::{Kind, classify, fold_word};
use super::{Text, with_code_points};
use crate::tagging::Segmenter;

/// ASCII stretches of this length take a vectorised path.
const STRETCH: usize = 32;
/// A uuencoded line has 61 characters, less any trailing spaces that were stripped.
const SHORTEST_ENCODED_LINE: usize = 45;

/// Replaces the contents of `out` with the words of `text`.
pub fn fold(text: Text, out: &mut Vec<u8>) {
    out.clear();
    let mut writer = Writer {
        out,
        han: Vec::new(),
        ends: Vec::new(),
        word_is_complex: false,
    };
    with_code_points!(text, units => writer.write(units));
}

struct Writer<'a> {
    out: &'a mut Vec<u8>,
    /// The run of Chinese characters that is yet to be written, and room for where its words end.
    han: Vec<u32>,
    ends: Vec<usize>,
    word_is_complex: bool,
}

impl Writer<'_> {
    fn write<U: Copy + Into<u32>>(&mut self, mut units: &[U]) {
        while !units.is_empty() {
            let (prose, rest) = split_at_encoded_line(units);
            for stretch in prose.chunks(STRETCH) {
                let is_ascii = stretch.iter().fold(0, |bits, &unit| bits | unit.into()) < 0x80;
                if is_ascii && self.han.is_empty() && !self.word_is_complex {
                    self.out
                        .extend(stretch.iter().map(|&unit| fold_ascii(unit.into() as u8)));
                } else {
                    stretch
                        .iter()
                        .for_each(|&unit| self.write_character(unit.into()));
                }
            }
            self.write_character(' '.into());
            units = rest;
        }
    }

    #[inline(always)]
    fn write_character(&mut self, code_point: u32) {
        let (kind, folded) = classify(code_point);
        match kind {
            Kind::Invisible => {}
            Kind::Han => {
                if self.han.is_empty() {
                    self.end_word();
                }
                self.han.push(folded.into());
            }
            Kind::Separator => {
                self.end_han();
                self.end_word();
            }
            Kind::Plain | Kind::Complex => {
                self.end_han();
                self.word_is_complex |= kind == Kind::Complex;
                push(self.out, folded);
            }
        }
    }

    #[inline(always)]
    fn end_han(&mut self) {
        if !self.han.is_empty() {
            self.write_han();
        }
    }

    fn write_han(&mut self) {
        self.ends.clear();
        Segmenter::built_in().cut(Text::Full(&self.han), &mut self.ends);
        let mut start = 0;
        for &end in &self.ends {
            let word = self.han[start..end]
                .iter()
                .filter_map(|&c| char::from_u32(c));
            word.for_each(|character| push(self.out, character));
            self.out.push(b' ');
            start = end;
        }
        self.han.clear();
    }

    #[inline(always)]
    fn end_word(&mut self) {
        if std::mem::take(&mut self.word_is_complex) {
            self.refold_word();
        }
        self.out.push(b' ');
    }

    #[cold]
    fn refold_word(&mut self) {
        let start = self
            .out
            .iter()
            .rposition(|&byte| byte == b' ')
            .map_or(0, |space| space + 1);
        let folded = fold_word(&String::from_utf8_lossy(&self.out[start..]));
        self.out.truncate(start);
        for character in folded.chars() {
            let is_separator = classify(character.into()).0 == Kind::Separator;
            push(self.out, if is_separator { ' ' } else { character });
        }
    }
}

#[inline(always)]
fn push(out: &mut Vec<u8>, character: char) {
    // A copy of fixed length is much faster than one of one to four bytes.
    let mut bytes = [0; 4];
    let end = out.len() + character.encode_utf8(&mut bytes).len();
    out.extend_from_slice(&bytes);
    out.truncate(end);
}

/// What `classify` says of ASCII, without branches.
#[inline(always)]
fn fold_ascii(byte: u8) -> u8 {
    let lower = byte | 0x20;
    let stays = byte.is_ascii_digit() | (byte == b'_') | (byte == b'\'');
    let other = if stays { byte } else { b' ' };
    if lower.is_ascii_lowercase() {
        lower
    } else {
        other
    }
}

/// What comes before the first line of uuencoded data, and what comes after it.
///
/// Such lines repeat short runs of letters thousands of times, which would earn them a topic.
fn split_at_encoded_line<U: Copy + Into<u32>>(units: &[U]) -> (&[U], &[U]) {
    let is_foreign = |&unit: &U| !(0x20..=0x60).contains(&unit.into());
    let mut start = 0;
    while let Some(window) = units.get(start..start + SHORTEST_ENCODED_LINE) {
        // Looking from the back for a small letter, prose is passed a window at a time.
        if let Some(last) = window.iter().rposition(is_foreign) {
            start += last + 1;
            continue;
        }
        let length = units[start..]
            .iter()
            .take_while(|unit| !is_foreign(unit))
            .count();
        if looks_encoded(&units[start..start + length]) {
            return (&units[..start], &units[start + length..]);
        }
        start += length;
    }
    (units, &[])
}

/// Whether a run without small letters starts as uuencoding does, and has more signs than spaces.
fn looks_encoded<U: Copy + Into<u32>>(run: &[U]) -> bool {
    let count = |set: &[u8]| {
        run.iter()
            .filter(|&&unit| set.contains(&(unit.into() as u8)))
            .count()
    };
    run[0].into() == u32::from(b'M')
        && run.len() <= 62
        && count(b"!\"#$%&'*+<=>?@[\\]^`") > count(b" ") + 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ascii_path_agrees_with_the_general_one() {
        for byte in 0..0x80 {
            assert_eq!(char::from(fold_ascii(byte)), classify(byte.into()).1);
        }
    }
}
