//! Turning a document's bytes into text, by the rules in appendix F of the XML standard.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// Decodes `bytes` as their byte-order mark or XML declaration says, and otherwise as UTF-8.
pub(super) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    let encoding = match bytes {
        [0, b'<', ..] => UTF_16BE,
        [b'<', 0, ..] => UTF_16LE,
        _ => match declared_label(bytes) {
            // A declaration that reads as ASCII is not in UTF-16, whatever it says.
            Some(label) => Encoding::for_label_no_replacement(label)
                .ok_or_else(|| format!("unknown encoding \"{}\"", label.escape_ascii()))?
                .output_encoding(),
            None => UTF_8,
        },
    };
    let (text, encoding, is_damaged) = encoding.decode(bytes);
    if is_damaged {
        let line =
            text.chars().take_while(|&c| c != char::REPLACEMENT_CHARACTER).filter(|&c| c == '\n').count() + 1;
        return Err(format!(
            "line {line} is not valid {}; save the file as UTF-8 or name its encoding in the XML declaration",
            encoding.name()
        ));
    }
    Ok(text)
}

/// The `label` in a leading `<?xml version="1.0" encoding="label"?>`.
fn declared_label(bytes: &[u8]) -> Option<&[u8]> {
    let declaration = bytes.strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
    let mut parts = declaration.split(|byte| b"\"'".contains(byte));
    parts.find(|part| part.trim_ascii_start().starts_with(b"encoding"))?;
    parts.next()
}
