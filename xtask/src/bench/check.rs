//! Whether two outputs hold the same lines, each in the promised order.

use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::data;

/// The order of an output's lines. Fields end at tabs and compare as bytes.
#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Order {
    Any,
    /// Each file is sorted by its first field.
    #[default]
    Key,
    /// Each file is sorted by its first two fields.
    TwoFields,
    /// Each file is sorted by its first field's length, and then by the field, as whole numbers are.
    ShortestFirst,
    /// Each file is sorted by the number in its first field, largest first.
    LargestFirst,
    /// All files together are sorted by the first ten bytes of each line.
    Terasort,
}

impl Order {
    fn allows(self, earlier: &[u8], later: &[u8]) -> bool {
        let (a, b) = (first_field(earlier), first_field(later));
        match self {
            Self::Any => true,
            Self::Key => a.0 <= b.0,
            Self::TwoFields => (a.0, first_field(a.1).0) <= (b.0, first_field(b.1).0),
            Self::ShortestFirst => (a.0.len(), a.0) <= (b.0.len(), b.0),
            Self::LargestFirst => earlier.is_empty() || (a.0.len(), a.0) >= (b.0.len(), b.0),
            Self::Terasort => earlier.get(..10) <= later.get(..10),
        }
    }
}

/// A line's first field, and the rest.
fn first_field(line: &[u8]) -> (&[u8], &[u8]) {
    memchr::memchr(b'\t', line).map_or((line, &[]), |tab| (&line[..tab], &line[tab + 1..]))
}

/// Equal for the same lines in any order and in any number of files.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Digest {
    pub(super) lines: u64,
    hash_sum: u64,
    /// Where rounding may differ: the fields that are numbers, in order. They are not hashed.
    numbers: Vec<Rounded>,
}

#[derive(Debug)]
struct Rounded(f64);

impl PartialEq for Rounded {
    fn eq(&self, other: &Self) -> bool {
        (self.0 - other.0).abs() <= 1e-9 * self.0.abs().max(1.0)
    }
}

/// Digests the visible files of `folder`, through the command `decode` if there is one, and checks their order.
pub(super) fn digest(folder: &Path, order: Order, decode: Option<&str>, floats: bool) -> Result<Digest> {
    let mut scan = Scan { order, floats, digest: Digest::default(), previous: Vec::new() };
    for (path, _) in data::files(folder)? {
        let scanned = match decode {
            None => scan.add(File::open(&path)?),
            Some(decode) => {
                let mut sh = Command::new("sh");
                sh.arg("-c").arg(format!("{decode} \"$0\"")).arg(&path);
                let mut decoder = sh.stdout(Stdio::piped()).spawn()?;
                let scanned = scan.add(decoder.stdout.take().expect("it is piped"));
                let decoded = decoder.wait()?.success();
                ensure!(decoded || scanned.is_err(), "cannot decode {}", path.display());
                scanned
            }
        };
        scanned.with_context(|| path.display().to_string())?;
    }
    Ok(scan.digest)
}

struct Scan {
    order: Order,
    floats: bool,
    digest: Digest,
    previous: Vec<u8>,
}

impl Scan {
    fn add(&mut self, file: impl Read) -> Result<()> {
        if self.order != Order::Terasort {
            self.previous.clear();
        }
        let mut reader = BufReader::with_capacity(256 << 10, file);
        let mut line = Vec::new();
        for number in 1_u64.. {
            line.clear();
            if reader.read_until(b'\n', &mut line)? == 0 {
                break;
            }
            line.pop_if(|last| *last == b'\n');
            ensure!(self.order.allows(&self.previous, &line), "line {number} is out of order");
            let mut hasher = DefaultHasher::new();
            if self.floats {
                hasher.write_u64(self.digest.lines);
                for field in str::from_utf8(&line)?.split('\t') {
                    match field.parse() {
                        Ok(number) => self.digest.numbers.push(Rounded(number)),
                        Err(_) => hasher.write(field.as_bytes()),
                    }
                }
            } else {
                hasher.write(&line);
            }
            self.digest.lines += 1;
            self.digest.hash_sum = self.digest.hash_sum.wrapping_add(hasher.finish());
            std::mem::swap(&mut self.previous, &mut line);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shell;

    fn digest_of(files: &[&str], order: Order) -> Result<Digest> {
        digest_with(files, order, false)
    }

    fn digest_with(files: &[&str], order: Order, floats: bool) -> Result<Digest> {
        let folder = tempfile::tempdir()?;
        shell::write(&folder.path().join("_partition.lst"), "hidden\n")?;
        for (number, text) in files.iter().enumerate() {
            shell::write(&folder.path().join(format!("part-{number}")), text)?;
        }
        digest(folder.path(), order, None, floats)
    }

    #[test]
    fn only_the_lines_count() {
        let of = |files: &[&str]| digest_of(files, Order::Any).unwrap();
        let expected = of(&["a\t1\nb\t2\n"]);
        assert_eq!(expected.lines, 2);
        assert_eq!(of(&["b\t2\n", "", "a\t1\n"]), expected);
        for wrong in ["a\t2\nb\t1\n", "a\t1\n", "a\t1\nb\t2\nb\t2\nb\t2\n"] {
            assert_ne!(of(&[wrong]), expected, "{wrong}");
        }
    }

    #[test]
    fn floats_may_differ_by_rounding_alone() {
        let of = |text| digest_with(&[text], Order::Any, true).unwrap();
        let expected = of("a\t3.0E7\t7\nb\t0.1\t8\n");
        assert_eq!(of("a\t30000000.000001\t7\nb\t0.1\t8.0\n"), expected);
        for wrong in ["a\t30000001\t7\nb\t0.1\t8\n", "b\t3e7\t7\na\t0.1\t8\n", "a\t3e7\t7\nb\t0.1\n"] {
            assert_ne!(of(wrong), expected, "{wrong}");
        }
    }

    #[test]
    fn each_order_is_enforced() {
        let rows: [(Order, &[&str], &[&str]); 5] = [
            (Order::Key, &["b\t2\nb\t1\nb!\n", "a\n"], &["b\na\n"]),
            (Order::TwoFields, &["a\t1\tz\na\t1\ty\na\t2\n"], &["a\t2\na\t1\n"]),
            (Order::ShortestFirst, &["z\t11\naa\t1\n"], &["aa\nz\n"]),
            (Order::LargestFirst, &["10\ta\n9\tb\n"], &["9\n10\n"]),
            (Order::Terasort, &["0123456789z\n", "0123456789a\n"], &["1123456789\n", "0123456789\n"]),
        ];
        for (order, good, bad) in rows {
            digest_of(good, order).unwrap();
            assert!(format!("{:#}", digest_of(bad, order).unwrap_err()).ends_with("is out of order"));
        }
    }
}
