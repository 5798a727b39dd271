//! Java's named sets of characters, in the syntax of the `regex` crate.

use anyhow::{Result, ensure};

/// The set of an escape such as `\d` or `\W`, if `letter` names one.
pub(super) fn shorthand(letter: char, unicode: bool) -> Option<String> {
    let members = match (letter.to_ascii_lowercase(), unicode) {
        ('d', false) => "0-9",
        ('d', true) => r"\d",
        ('s', false) => r"\x09-\x0d\x20",
        ('s', true) => r"\s",
        ('w', false) => "0-9A-Z_a-z",
        ('w', true) => r"\w",
        ('h', _) => r"\t\x20\xa0\x{1680}\x{180e}\x{2000}-\x{200a}\x{202f}\x{205f}\x{3000}",
        ('v', _) => r"\x0a-\x0d\x85\x{2028}\x{2029}",
        _ => return None,
    };
    Some(set(members, letter.is_ascii_uppercase()))
}

/// Each POSIX name, with its ASCII members and its members under `(?U)`.
const POSIX: [(&str, &str, &str); 13] = [
    ("ASCII", r"\x00-\x7f", r"\x00-\x7f"),
    ("Alnum", "0-9A-Za-z", r"\p{Alphabetic}\d"),
    ("Alpha", "A-Za-z", r"\p{Alphabetic}"),
    ("Blank", r"\t\x20", r"\t\p{Zs}"),
    ("Cntrl", r"\x00-\x1f\x7f", r"\p{Cc}"),
    ("Digit", "0-9", r"\d"),
    ("Graph", r"\x21-\x7e", r"[^\s\p{Cc}\p{Cn}]"),
    ("Lower", "a-z", r"\p{Lowercase}"),
    ("Print", r"\x20-\x7e", r"[^\p{Zl}\p{Zp}\p{Cc}\p{Cn}]"),
    ("Punct", r"\x21-\x2f\x3a-\x40\x5b-\x60\x7b-\x7e", r"\p{P}"),
    ("Space", r"\x09-\x0d\x20", r"\s"),
    ("Upper", "A-Z", r"\p{Uppercase}"),
    ("XDigit", "0-9A-Fa-f", r"\d\p{Hex_Digit}"),
];

/// The members of `\p{name}`.
pub(super) fn property(name: &str, unicode: bool, ignore_case: bool) -> Result<String> {
    let is_block = name.starts_with("In") || name.starts_with("blk=") || name.starts_with("block=");
    ensure!(!is_block, r"Unicode blocks such as \p{{{name}}} are not supported: use a script or a range");
    let (name, unicode) = name.strip_prefix("Is").map_or((name, unicode), |name| (name, true));
    let name = if ignore_case && matches!(name, "Lower" | "Upper") && !unicode { "Alpha" } else { name };
    if let Some(&(_, ascii, wide)) = POSIX.iter().find(|(posix, ..)| *posix == name) {
        return Ok(if unicode { wide } else { ascii }.into());
    }
    Ok(match name {
        "Lu" | "Ll" | "Lt" if ignore_case => r"\p{LC}".into(),
        "Lower" | "Upper" | "Lowercase" | "Uppercase" | "javaLowerCase" | "javaUpperCase" if ignore_case => {
            r"\p{Cased}".into()
        }
        "javaLetterOrDigit" | "LD" => r"\p{L}\d".into(),
        "javaWhitespace" => r"\x09-\x0d\x1c-\x1f[\p{Z}&&[^\xa0\x{2007}\x{202f}]]".into(),
        _ => format!(r"\p{{{}}}", name.strip_prefix("java").unwrap_or(name)),
    })
}

pub(super) fn set(members: &str, negated: bool) -> String {
    format!("[{}{members}]", if negated { "^" } else { "" })
}
