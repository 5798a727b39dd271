//! Finds the files that a pattern names.

use std::collections::hash_map::{Entry, HashMap};
use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;

use super::pattern::{NamePattern, expand_braces};
use super::{FileStatus, FileSystem, Path, invalid, is_missing};

/// Everything that `pattern` names, each once, sorted by path. Empty if nothing matches.
///
/// The syntax is Hadoop's: `*` and `?` within a name (dots included), `[a-z]`, `[!a]` or `[^a]`,
/// `{a,b/c}` (up to 10,000 combinations) and `\` before a literal character. A path that exists as
/// typed is not a pattern, and neither are leading directories that do.
///
/// ```
/// use mr_io::fs::{LocalFileSystem, Path, glob};
///
/// let found = glob(&LocalFileSystem::new(), &Path::new("{Cargo,none}.t*"))?;
/// assert_eq!(found[0].path.name(), "Cargo.toml");
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn glob(fs: &dyn FileSystem, pattern: &Path) -> io::Result<Vec<FileStatus>> {
    let pattern = fs.qualify(pattern)?;
    let Some(base) = longest_existing(fs, &pattern)? else { return Ok(Vec::new()) };
    let rest = &pattern.path().as_bytes()[base.path.path().len()..];
    let illegal = |cause| invalid(format!("Illegal file pattern {pattern}: {cause}"));

    let (mut found, mut listings) = (Vec::new(), HashMap::new());
    for alternative in expand_braces(rest).map_err(illegal)? {
        let mut matches = vec![base.clone()];
        for name in alternative.split_str("/").filter(|name| !name.is_empty()) {
            let name = NamePattern::parse(name).map_err(illegal)?;
            matches = descend(fs, matches, &name, &mut listings)?;
        }
        found.append(&mut matches);
    }
    found.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    found.dedup_by(|a, b| a.path == b.path);
    Ok(found)
}

fn longest_existing(fs: &dyn FileSystem, path: &Path) -> io::Result<Option<FileStatus>> {
    std::iter::successors(Some(path.clone()), Path::parent)
        .find_map(|ancestor| if_present(fs.status(&ancestor)).transpose())
        .transpose()
}

/// The children of `parents` that fit `name`.
fn descend(
    fs: &dyn FileSystem,
    parents: Vec<FileStatus>,
    name: &NamePattern,
    listings: &mut HashMap<(Path, Vec<u8>), Vec<FileStatus>>,
) -> io::Result<Vec<FileStatus>> {
    let only_name = name.only_name();
    let mut children = Vec::new();
    for parent in parents.into_iter().filter(|parent| parent.is_dir) {
        if let Some(name) = &only_name {
            children.extend(if_present(fs.status(&parent.path.join(OsStr::from_bytes(name))))?);
            continue;
        }
        let listing = match listings.entry((parent.path, name.fixed_start())) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let listing = if_present(fs.list_prefixed(&entry.key().0, &entry.key().1))?;
                entry.insert(listing.unwrap_or_default())
            }
        };
        let fitting = listing.iter().filter(|child| name.matches(child.path.name().as_bytes()));
        children.extend(fitting.cloned());
    }
    Ok(children)
}

fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        // A pattern can be longer than any name.
        Err(error) if is_missing(&error) || error.kind() == ErrorKind::InvalidFilename => Ok(None),
        result => result.map(Some),
    }
}
