//! Java's line anchors, which know more line ends than the `regex` crate's.
//!
//! Each is an alternation or a sequence because `fancy-regex` cannot repeat a bare look-around.

/// `^` under `(?m)`: at the start of any line but an empty last one.
pub(super) fn line_start(unix_lines: bool) -> &'static str {
    match unix_lines {
        true => r"(?:(?:^|(?<=\n))(?!$))",
        false => r"(?:(?:^|(?<=[\n\x85\x{2028}\x{2029}])|(?<=\r)(?!\n))(?!$))",
    }
}

/// `$`: at the end, or before a line end that closes the text or, under `(?m)`, any line.
pub(super) fn line_end(multiline: bool, unix_lines: bool) -> String {
    let end = if unix_lines { r"\n" } else { r"(?:\r\n|(?<!\r)\n|[\r\x85\x{2028}\x{2029}])" };
    format!("(?:$|(?={end}{}))", if multiline { "" } else { "$" })
}

/// Whether line anchors mean no more than the two ends of `text`, which is UTF-8.
#[inline]
pub(super) fn is_one_line(text: &[u8]) -> bool {
    // The last bytes of U+0085, U+2028 and U+2029.
    let is_wide_end = |last: usize| matches!(text[..=last], [.., 0xc2, 0x85] | [.., 0xe2, 0x80, 0xa8 | 0xa9]);
    !text.is_empty()
        && memchr::memchr2(b'\n', b'\r', text).is_none()
        && !memchr::memchr3_iter(0x85, 0xa8, 0xa9, text).any(is_wide_end)
}
