//! Users' texts, with what a browser would hide or draw as a box made plain.

use std::sync::LazyLock;

use maud::{Markup, html};
use regex::Regex;

/// A terminal's control sequences, such as those for colours and links.
static TERMINAL_CODE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\)|[()][0-~])").expect("it is valid")
});

/// An error or a status, as a terminal would show it, but without colours.
pub(super) fn message(text: &str) -> Markup {
    let text = TERMINAL_CODE.replace_all(text, "");
    spelled(&text, |_, letter| letter.is_control() && !letter.is_ascii_whitespace())
}

/// A setting, in which every character matters. Only spaces between others are left as they are.
pub(super) fn exact(text: &str) -> Markup {
    let inner = text.len() - text.trim_start().len()..text.trim_end().len();
    let is_blank = |letter: char| letter.is_control() || letter.is_whitespace() || letter == '\u{feff}';
    html! {
        @if text.is_empty() { kbd { "empty" } }
        (spelled(text, |at, letter| is_blank(letter) && !(letter == ' ' && inner.contains(&at))))
    }
}

fn spelled(text: &str, is_unseen: impl Fn(usize, char) -> bool) -> Markup {
    html! {
        @for (at, letter) in text.char_indices() {
            @if !is_unseen(at, letter) { (letter) } @else {
                kbd { @match letter {
                    ' ' => "space",
                    '\t' => "tab",
                    '\n' => "LF",
                    '\r' => "CR",
                    other => (format!("U+{:04X}", u32::from(other))),
                } }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_what_cannot_be_seen() {
        assert_eq!(exact(" a b\t<\u{1}").0, "<kbd>space</kbd>a b<kbd>tab</kbd>&lt;<kbd>U+0001</kbd>");
        assert_eq!(exact(" ").0, "<kbd>space</kbd>");
        assert_eq!(exact("").0, "<kbd>empty</kbd>");
        let error = "\x1b[1;31mbad\x1b(B\x1b[m \x1b]8;;file:///x\x07x\x1b]8;;\x1b\\\n\t\0";
        assert_eq!(message(error).0, "bad x\n\t<kbd>U+0000</kbd>");
    }
}
