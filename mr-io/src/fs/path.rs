//! The name of a file on any file system.

use std::ffi::{OsStr, OsString};
use std::fmt::{self, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use bstr::ByteSlice;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::sync::Arc;

/// An optional scheme and authority, then a path of bytes.
///
/// Text has a scheme only if it starts with `scheme:/`, and nothing is percent-decoded, so any
/// file name works. As in Hadoop, `.`, `..` and spare slashes are resolved without looking at the
/// disk. A [`std::path::Path`] always converts to an absolute `file:` path.
///
/// ```
/// use mr_io::fs::Path;
///
/// let path = Path::new("hdfs://namenode:8020/logs/./old/../").join("12:00, 50%.txt");
/// assert_eq!(path.to_string(), "hdfs://namenode:8020/logs/12:00, 50%.txt");
/// assert_eq!(path.scheme(), Some("hdfs"));
/// assert_eq!(Path::new("file:///a/b").to_string(), "file:/a/b");
/// ```
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path(Arc<Parts>);

/// Shared, as each of a file's splits holds its path.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Parts {
    scheme: Option<Box<str>>,
    authority: Option<Box<str>>,
    path: Vec<u8>,
}

impl Path {
    /// Parses a path or URI. Empty text gives a path that every file system refuses.
    pub fn new(text: impl AsRef<OsStr>) -> Self {
        let text = text.as_ref().as_bytes();
        let Some((scheme, mut rest)) = split_scheme(text) else {
            return Self(Arc::new(Parts { scheme: None, authority: None, path: normalize(text) }));
        };
        let mut authority = None;
        if let Some(after) = rest.strip_prefix(b"//") {
            let (host, path) = after.split_at(after.find_byte(b'/').unwrap_or(after.len()));
            authority = (!host.is_empty()).then(|| host.to_str_lossy().into());
            rest = if path.is_empty() { b"/" } else { path };
        }
        let scheme = Some(scheme.to_str_lossy().to_ascii_lowercase().into());
        Self(Arc::new(Parts { scheme, authority, path: normalize(rest) }))
    }

    /// The path of `child` below this one. `child` is never read as a URI; if it starts with a
    /// slash it replaces the path, on the same file system.
    pub fn join(&self, child: impl AsRef<OsStr>) -> Self {
        self.with_path(normalize(self.as_std().join(child.as_ref()).as_os_str().as_bytes()))
    }

    /// The directory holding this path: `.` for a bare name, `None` for the root and for `.`.
    pub fn parent(&self) -> Option<Self> {
        (!matches!(&self.0.path[..], b"" | b"." | b"/")).then(|| self.join(".."))
    }

    /// The last component, which is empty for the root.
    pub fn name(&self) -> &OsStr {
        OsStr::from_bytes(&self.0.path[self.0.path.rfind_byte(b'/').map_or(0, |slash| slash + 1)..])
    }

    /// The scheme in lower case, such as `file` or `hdfs`.
    pub fn scheme(&self) -> Option<&str> {
        self.0.scheme.as_deref()
    }

    /// The host and port, or name service.
    pub fn authority(&self) -> Option<&str> {
        self.0.authority.as_deref()
    }

    /// The path without its scheme and authority.
    pub fn path(&self) -> &OsStr {
        OsStr::from_bytes(&self.0.path)
    }

    /// Whether the path starts at the root.
    pub fn is_absolute(&self) -> bool {
        self.0.path.starts_with(b"/")
    }

    /// Whether this is `base` or lies below it, on the same file system.
    pub fn starts_with(&self, base: &Self) -> bool {
        (&self.0.scheme, &self.0.authority) == (&base.0.scheme, &base.0.authority)
            && self.as_std().starts_with(base.as_std())
    }

    /// The operating system's path, if the scheme is `file` or absent. Qualify a user's path
    /// first, since no scheme means the default file system.
    pub fn to_local(&self) -> Option<&std::path::Path> {
        let local = matches!(self.scheme(), None | Some("file")) && self.0.authority.is_none();
        local.then(|| self.as_std())
    }

    /// The exact bytes of the printed form, which [`Path::new`] reads back.
    pub fn to_os_string(&self) -> OsString {
        let mut text = match (self.scheme(), self.authority()) {
            (Some(scheme), Some(authority)) => format!("{scheme}://{authority}"),
            (Some(scheme), None) => format!("{scheme}:"),
            (None, _) if split_scheme(&self.0.path).is_some() => "./".to_owned(),
            (None, _) => String::new(),
        }
        .into_bytes();
        text.extend_from_slice(&self.0.path);
        OsString::from_vec(text)
    }

    /// The path as text that survives in a setting or a comma-separated list. A backslash goes
    /// before `\` and `,` as in Hadoop. Bytes that are not UTF-8, control characters and the `$`
    /// of `${` become `\xNN`.
    pub fn escape(&self) -> String {
        let mut text = String::new();
        for chunk in self.to_os_string().as_bytes().utf8_chunks() {
            let valid = chunk.valid();
            for (at, c) in valid.char_indices() {
                if c.is_ascii_control() || valid[at..].starts_with("${") {
                    let _ = write!(text, "\\x{:02x}", c as u8);
                } else {
                    text.extend(matches!(c, '\\' | ',').then_some('\\'));
                    text.push(c);
                }
            }
            for byte in chunk.invalid() {
                let _ = write!(text, "\\x{byte:02x}");
            }
        }
        text
    }

    /// The reverse of [`Path::escape`]. Any other backslash is kept.
    pub fn unescape(text: &str) -> Self {
        let digit = |byte: &u8| char::from(*byte).to_digit(16);
        let (mut rest, mut bytes) = (text.as_bytes(), Vec::new());
        loop {
            let (byte, used) = match rest {
                [] => return Self::new(OsStr::from_bytes(&bytes)),
                [b'\\', byte @ (b'\\' | b','), ..] => (*byte, 2),
                [b'\\', b'x', high, low, ..] => match digit(high).zip(digit(low)) {
                    Some((high, low)) => ((high * 16 + low) as u8, 4),
                    None => (b'\\', 1),
                },
                [byte, ..] => (*byte, 1),
            };
            bytes.push(byte);
            rest = &rest[used..];
        }
    }

    /// Stops an unset shell variable from meaning the working directory.
    pub(super) fn non_empty(&self) -> std::io::Result<&Self> {
        if self.0.path.is_empty() { Err(super::invalid("the path is empty".into())) } else { Ok(self) }
    }

    fn as_std(&self) -> &std::path::Path {
        self.path().as_ref()
    }

    fn with_path(&self, path: Vec<u8>) -> Self {
        Self(Arc::new(Parts { scheme: self.0.scheme.clone(), authority: self.0.authority.clone(), path }))
    }
}

/// Splits `scheme:/rest` into `scheme` and `/rest`.
fn split_scheme(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let (scheme, rest) = text.split_once_str(":")?;
    let valid = scheme.first()?.is_ascii_alphabetic()
        && scheme.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte));
    (valid && rest.starts_with(b"/")).then_some((scheme, rest))
}

fn normalize(path: &[u8]) -> Vec<u8> {
    let absolute = path.starts_with(b"/");
    let mut names: Vec<&[u8]> = Vec::new();
    for name in path.split_str("/") {
        match name {
            b"" | b"." => {}
            b".." if absolute || names.last().is_some_and(|last| *last != b"..") => {
                names.pop();
            }
            _ => names.push(name),
        }
    }
    let mut normal = names.join(&b'/');
    if absolute {
        normal.insert(0, b'/');
    } else if normal.is_empty() && !path.is_empty() {
        normal.push(b'.');
    }
    normal
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.to_os_string().to_string_lossy())
    }
}

impl fmt::Debug for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_os_string().fmt(f)
    }
}

impl Serialize for Path {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.escape())
    }
}

impl<'de> Deserialize<'de> for Path {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|text| Self::unescape(&text))
    }
}

macro_rules! parse_from {
    ($($text:ty),*) => {$(
        impl From<$text> for Path {
            fn from(text: $text) -> Self {
                Self::new(text)
            }
        }
    )*};
}
parse_from!(&str, &String, String, &OsStr, &OsString, OsString);

impl From<&Path> for Path {
    fn from(path: &Path) -> Self {
        path.clone()
    }
}

impl From<&std::path::Path> for Path {
    fn from(path: &std::path::Path) -> Self {
        // An empty path, or a deleted working directory, is reported when the path is used.
        match std::path::absolute(path) {
            Ok(absolute) => Self::new("file:/").join(absolute),
            Err(_) => Self::new("").join(path),
        }
    }
}

impl From<&std::path::PathBuf> for Path {
    fn from(path: &std::path::PathBuf) -> Self {
        path.as_path().into()
    }
}

impl From<std::path::PathBuf> for Path {
    fn from(path: std::path::PathBuf) -> Self {
        path.as_path().into()
    }
}
