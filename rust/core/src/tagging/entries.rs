//! The lines of a dictionary in jieba's format: a word, then maybe a frequency and a tag.
//!
//! A word may hold spaces, so the other two are told from it by their looks.

pub fn entries(text: &str) -> impl Iterator<Item = (&str, Option<f64>, Option<&str>)> {
    text.lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .map(|line| {
            let (mut word, mut frequency, mut tag) = (line, None, None);
            while let Some((head, gap, field)) = last_field(word) {
                if frequency.is_none()
                    && let Some(number) = as_frequency(head, gap, field)
                {
                    frequency = Some(number);
                } else if tag.is_none() && is_tag(head, gap, field) {
                    tag = Some(field);
                } else {
                    break;
                }
                word = head;
                if frequency.is_some() && tag.is_some() {
                    break;
                }
            }
            (word, frequency, tag)
        })
}

fn last_field(line: &str) -> Option<(&str, char, &str)> {
    let (index, gap) = line
        .char_indices()
        .rev()
        .find(|&(_, c)| matches!(c, ' ' | '\t' | '\u{3000}' | ','))?;
    let head = line[..index].trim_end().trim_end_matches(',');
    (!head.is_empty()).then(|| (head, gap, &line[index + gap.len_utf8()..]))
}

fn as_frequency(head: &str, gap: char, field: &str) -> Option<f64> {
    // "Python 3.11" and "1,000" are words, but a number after Chinese is a frequency.
    let whole = field
        .parse()
        .ok()
        .filter(|_| gap != ',' || !head.is_ascii())
        .map(|whole: u64| whole as f64);
    let is_decimal =
        field.starts_with(|c: char| c.is_ascii_digit()) && (gap == '\t' || !head.is_ascii());
    whole.or_else(|| {
        field
            .parse()
            .ok()
            .filter(|number| is_decimal && (0.0..1e18).contains(number))
    })
}

fn is_tag(head: &str, gap: char, field: &str) -> bool {
    let is_small = field.bytes().all(|byte| byte.is_ascii_lowercase());
    let looks_like_one = match head.bytes().next_back() {
        _ if gap == '\t' => true,
        // After English it could be the rest of a phrase, as in "machine learning".
        Some(last) if last.is_ascii_alphabetic() => {
            is_small && (field.len() <= 2 || field == "eng")
        }
        _ => is_small || (field.is_ascii() && field.len() <= 4 && !head.is_ascii()),
    };
    looks_like_one && field.starts_with(char::is_alphabetic)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_told_from_its_frequency_and_tag() {
        for line in [
            "云 3 n",
            "云\u{3000}3\u{3000}n",
            "云,3,n",
            "云 3\tn",
            "云 n 3",
            " 云  3.0 n ",
        ] {
            assert!(entries(line).eq([("云", Some(3.0), Some("n"))]), "{line}");
        }
        for word in [
            "machine learning",
            "New York",
            "Python 3.11",
            "1,000",
            "Windows 10 Pro",
        ] {
            assert!(entries(word).eq([(word, None, None)]), "{word}");
        }
        assert!(entries("云 NN").eq([("云", None, Some("NN"))]));
        assert!(entries("iPhone 15 9 nz").eq([("iPhone 15", Some(9.0), Some("nz"))]));
    }
}
