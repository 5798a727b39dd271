//! Which files a job reads, and where they are cut.

use anyhow::{Result, bail, ensure};
use mr_conf::Configuration;
use mr_io::fs::{FileStatus, FileSystem, LocalFileSystem, Path, glob};

use crate::library::table::hive::column_of;

const INPUT_PATHS: &str = "mapreduce.input.fileinputformat.inputdir";
const RECURSIVE: &str = "mapreduce.input.fileinputformat.input.dir.recursive";
const SKIP_SUBDIRECTORIES: &str = "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs";
const MIN_SPLIT_SIZE: &str = "mapreduce.input.fileinputformat.split.minsize";
pub(super) const MAX_SPLIT_SIZE: &str = "mapreduce.input.fileinputformat.split.maxsize";

/// A file's last split may be this many times the split size.
const LAST_SPLIT_SLACK: f64 = 1.1;

/// Adds a file, directory or pattern to a job's input.
///
/// ```
/// use mr_conf::Configuration;
/// use mr_mapreduce::input::{add_input_path, input_paths};
///
/// let mut conf = Configuration::new();
/// add_input_path(&mut conf, "/logs/{2025,2026}/*.gz");
/// assert_eq!(input_paths(&conf)?[0].to_string(), "file:/logs/{2025,2026}/*.gz");
/// # anyhow::Ok(())
/// ```
pub fn add_input_path(conf: &mut Configuration, path: impl Into<Path>) {
    append(conf, [path.into()]);
}

/// Makes a file, directory or pattern a job's only input.
pub fn set_input_path(conf: &mut Configuration, path: impl Into<Path>) {
    conf.unset(INPUT_PATHS);
    add_input_path(conf, path);
}

/// Adds several inputs. A comma inside braces belongs to the pattern and separates nothing.
pub fn add_input_paths(conf: &mut Configuration, comma_separated: &str) {
    let mut depth = 0_usize;
    let paths = comma_separated.split(|c| {
        depth = (depth + usize::from(c == '{')).saturating_sub(usize::from(c == '}'));
        c == ',' && depth == 0
    });
    append(conf, paths.map(Path::new));
}

/// Makes a job read the folders inside its input folders, to any depth.
pub fn set_input_dir_recursive(conf: &mut Configuration, recursive: bool) {
    conf.set(RECURSIVE, recursive);
}

fn append(conf: &mut Configuration, paths: impl IntoIterator<Item = Path>) {
    // A local path is fixed now, as the working directory may differ later. Any other path, or
    // a faulty one, waits until the files are listed.
    let default = conf.get_or("fs.defaultFS", "file:///");
    let local_by_default = default.is_ok_and(|uri| Path::new(uri.trim()).scheme() == Some("file"));
    for path in paths {
        let qualified = local_by_default.then(|| LocalFileSystem::new().qualify(&path).ok());
        conf.append(INPUT_PATHS, &qualified.flatten().unwrap_or(path).escape());
    }
}

/// A job's input paths as they were added, patterns unexpanded. An empty one is an error.
pub fn input_paths(conf: &Configuration) -> Result<Vec<Path>> {
    let Some(list) = conf.get(INPUT_PATHS)? else { return Ok(Vec::new()) };
    let mut escaped = false;
    let items = list.split(|c| {
        let separates = c == ',' && !escaped;
        escaped = c == '\\' && !escaped;
        separates
    });
    let parse = |item: &str| {
        ensure!(!item.is_empty(), "An input path is empty: {INPUT_PATHS} is {list:?}");
        Ok(Path::unescape(item))
    };
    items.map(parse).collect()
}

/// The files a job reads, with qualified paths: inputs in the order given, each sorted by name.
///
/// Names that start with `_` or `.`, and paths that `filter` refuses, are left out. An input that
/// names nothing is an error, and so is a subdirectory unless a setting says what to do with it.
pub fn list_input_files(
    conf: &Configuration,
    fs: &dyn FileSystem,
    filter: &dyn Fn(&Path) -> bool,
) -> Result<Vec<FileStatus>> {
    list_paths(&input_paths(conf)?, conf, fs, filter, false)
}

/// What the folders of an input stand for.
#[derive(Clone, Copy)]
pub(crate) enum Layout<'a> {
    Files,
    /// A MapFile's folder stands for its `data` file.
    MapFiles,
    /// Partition folders are entered, but only those that this accepts.
    Table(&'a dyn Fn(&Path) -> bool),
}

pub(super) fn list_paths(
    inputs: &[Path],
    conf: &Configuration,
    fs: &dyn FileSystem,
    filter: &dyn Fn(&Path) -> bool,
    map_files: bool,
) -> Result<Vec<FileStatus>> {
    walk_inputs(inputs, conf, fs, filter, if map_files { Layout::MapFiles } else { Layout::Files })
}

pub(crate) fn walk_inputs(
    inputs: &[Path],
    conf: &Configuration,
    fs: &dyn FileSystem,
    filter: &dyn Fn(&Path) -> bool,
    layout: Layout,
) -> Result<Vec<FileStatus>> {
    ensure!(!inputs.is_empty(), "No input paths specified in job");
    let recursive = conf.get_bool(RECURSIVE, false)?;
    let skip_subdirectories = conf.get_bool(SKIP_SUBDIRECTORIES, false)?;
    let is_table = matches!(layout, Layout::Table(_));
    let is_partition = |status: &FileStatus| is_table && status.is_dir && column_of(&status.path).is_some();
    let is_visible = |status: &FileStatus| !is_hidden(&status.path) || is_partition(status);
    let wanted = |status: &FileStatus| is_visible(status) && filter(&status.path);

    let mut files = Vec::new();
    for input in inputs {
        let input = fs.qualify(input)?;
        let mut matches = glob(fs, &input)?;
        if matches.is_empty() && input.path().as_encoded_bytes().iter().any(|b| b"*?".contains(b)) {
            bail!("Input pattern {input} matches 0 files");
        }
        ensure!(!matches.is_empty(), "Input path does not exist: {input}");
        let all_hidden = !matches.iter().any(is_visible);
        ensure!(!all_hidden, "Input path {input} is hidden: jobs skip names that start with _ or .");
        matches.iter().filter(|_| is_table).try_for_each(refuse_table_log)?;
        matches.retain(wanted);
        ensure!(!matches.is_empty(), "The job's path filter leaves nothing of input {input}");

        // A stack of what is still to visit, and whether the input named it.
        let mut pending: Vec<_> = matches.into_iter().rev().map(|status| (status, true)).collect();
        while let Some((status, named)) = pending.pop() {
            if !status.is_dir {
                files.push(status);
            } else if matches!(layout, Layout::Table(accepts) if !accepts(&status.path)) {
                continue;
            } else if matches!(layout, Layout::MapFiles)
                && let Some(data) = map_file_data(fs, &status.path)?
            {
                files.push(data);
            } else if named || recursive || is_partition(&status) {
                status.refuse_loop()?;
                let children = fs.list(&status.path)?;
                children.iter().filter(|_| is_table).try_for_each(refuse_table_log)?;
                pending.extend(children.into_iter().filter(wanted).rev().map(|child| (child, false)));
            } else if !skip_subdirectories {
                bail!(
                    "Not a file: {} is a directory inside the input. To read it, add\n  \
                     -D {RECURSIVE}=true\nor to skip it, add\n  -D {SKIP_SUBDIRECTORIES}=true",
                    status.path
                );
            }
        }
    }
    Ok(files)
}

/// The files beside such a log include rows that were since changed or deleted.
fn refuse_table_log(entry: &FileStatus) -> Result<()> {
    let is_log = matches!(entry.path.name().as_encoded_bytes(), b"_delta_log" | b".hoodie");
    ensure!(!is_log, "Delta Lake and Hudi tables are not supported, and the input has {}", entry.path);
    Ok(())
}

/// The `data` file of a folder that holds a MapFile and nothing else.
fn map_file_data(fs: &dyn FileSystem, folder: &Path) -> Result<Option<FileStatus>> {
    let mut entries = fs.list(folder)?;
    entries.retain(|entry| !is_hidden(&entry.path));
    let belongs = |entry: &FileStatus| {
        !entry.is_dir && matches!(entry.path.name().as_encoded_bytes(), b"data" | b"index" | b"bloom")
    };
    let is_map_file = entries.iter().all(belongs);
    Ok(entries.into_iter().find(|entry| is_map_file && entry.path.name() == "data"))
}

pub(crate) fn is_hidden(path: &Path) -> bool {
    matches!(path.name().as_encoded_bytes(), [b'_' | b'.', ..])
}

/// The new API's split size: the block size, kept between the settings' minimum and maximum.
pub fn split_size(conf: &Configuration, block_size: u64) -> Result<u64> {
    let most = conf.get_bytes(MAX_SPLIT_SIZE, u64::MAX)?;
    ensure!(most > 0, "{MAX_SPLIT_SIZE} is 0, but a split needs at least one byte");
    at_least_minimum(conf, block_size.min(most))
}

/// The old API's split size, which aims at `num_splits` over all input and knows no maximum.
pub fn old_split_size(
    conf: &Configuration,
    total_len: u64,
    num_splits: usize,
    block_size: u64,
) -> Result<u64> {
    at_least_minimum(conf, block_size.min(total_len / num_splits.max(1) as u64))
}

pub(super) fn at_least_minimum(conf: &Configuration, size: u64) -> Result<u64> {
    Ok(size.max(conf.get_bytes(MIN_SPLIT_SIZE, 0)?).max(1))
}

/// Cuts a file of `len` bytes into `(start, length)` ranges. An empty file has one empty range.
///
/// ```
/// use mr_mapreduce::input::split_ranges;
///
/// // A tail of up to a tenth joins the last split.
/// assert!(split_ranges(210, 100).eq([(0, 100), (100, 110)]));
/// assert!(split_ranges(211, 100).eq([(0, 100), (100, 100), (200, 11)]));
/// ```
pub fn split_ranges(len: u64, split_size: u64) -> impl Iterator<Item = (u64, u64)> {
    let split_size = split_size.max(1);
    let range = move |start: u64| {
        let left = len - start;
        (start, if left as f64 / split_size as f64 > LAST_SPLIT_SLACK { split_size } else { left })
    };
    std::iter::successors(Some(range(0)), move |(start, length)| {
        (start + length < len).then(|| range(start + length))
    })
}
