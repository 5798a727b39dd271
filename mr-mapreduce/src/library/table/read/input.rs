//! How the files of a table are listed, cut and opened.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use anyhow::{Context as _, Result, bail};
use mr_io::fs::{FileStatus, Path};
use parking_lot::Mutex;

use super::rows::{Origin, Rows, Wanted};
use super::{Kind, Table};
use crate::base::JobId;
use crate::base::error::permanent;
use crate::library::input::cut_files;
use crate::library::table::Condition;
use crate::library::table::hive::{Folders, list_table};
use crate::task::{FileSplit, JobContext, Task};

/// Slots work on neighbouring splits, so a few are enough.
const KEPT_FOOTERS: usize = 8;

type Footer = (JobId, Path, Arc<dyn Table>);

#[derive(Clone, Default)]
pub(super) struct Input {
    /// `None` takes any.
    pub(super) kind: Option<Kind>,
    pub(super) conditions: Vec<Condition>,
    /// Parsing a large footer can take longer than reading a split.
    footers: Arc<Mutex<VecDeque<Footer>>>,
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.conditions.fmt(f)
    }
}

impl Input {
    pub(super) fn of(kind: Kind) -> Self {
        Self { kind: Some(kind), ..Self::default() }
    }

    fn table(&self, path: &Path, job: &JobContext) -> Result<Arc<dyn Table>> {
        if let Some((.., table)) =
            self.footers.lock().iter().find(|(id, known, _)| known == path && id == job.job_id())
        {
            return Ok(Arc::clone(table));
        }
        let mut file = job.fs().open(path)?;
        file.will_read(&[]);
        let table = match (Kind::of(&mut *file)?, self.kind) {
            (Some(found), Some(wanted)) if found != wanted => {
                bail!(permanent(format!("it is {}, not {}", found.name(), wanted.name())))
            }
            (Some(found), _) => found.open(file)?,
            (None, wanted) => {
                let wanted = wanted.map_or("Parquet, Avro or ORC", Kind::name);
                bail!(permanent(format!("its {} bytes do not start as {wanted} does", file.size())))
            }
        };
        let mut footers = self.footers.lock();
        footers.truncate(KEPT_FOOTERS - 1);
        footers.push_front((job.job_id().clone(), path.clone(), Arc::clone(&table)));
        Ok(table)
    }

    pub(super) fn list(
        &self,
        inputs: &[Path],
        filter: &dyn Fn(&Path) -> bool,
        wanted: &Wanted,
        job: &JobContext,
    ) -> Result<Vec<FileStatus>> {
        let conditions = Condition::all(&self.conditions, job.conf())?;
        let files = list_table(inputs, filter, &conditions, job)?;
        let mut needed: Vec<_> = conditions.iter().map(|condition| vec![condition.column.as_str()]).collect();
        match wanted {
            Wanted::Fields(names) if !names.all.is_empty() => needed.push(names.all.into()),
            Wanted::Columns(names) => needed.extend(names.iter().map(|name| vec![name.as_str()])),
            _ => {}
        }
        self.refuse_unknown(needed, &files, job)?;
        Ok(files)
    }

    /// Some file must have one of each list of columns. A misspelt name would otherwise read as null.
    fn refuse_unknown(
        &self,
        mut needed: Vec<Vec<&str>>,
        files: &[FileStatus],
        job: &JobContext,
    ) -> Result<()> {
        let mut example = None;
        // The last files tend to be the newest, with the most columns.
        for file in files.iter().rev() {
            if needed.is_empty() {
                break;
            }
            let (table, folders) =
                (self.table(&file.path, job).with_context(|| file.path.clone())?, Folders::above(&file.path));
            needed.retain(|names| {
                names.iter().all(|name| matches!(Origin::of(name, &*table, &folders), Origin::Missing))
            });
            example.get_or_insert((&file.path, table));
        }
        let (Some(names), Some((path, table))) = (needed.first(), example) else { return Ok(()) };
        let columns: Vec<_> = table.columns().iter().map(|column| column.name().as_str()).collect();
        bail!("no input file has a column {}. {path} has {}", names.join(" or "), columns.join(", "))
    }

    /// A split in which no row group starts is joined to the one before it.
    pub(super) fn cut(&self, files: &[FileStatus], job: &JobContext) -> Result<Vec<FileSplit>> {
        let mut splits: Vec<FileSplit> = Vec::new();
        for of_file in cut_files(files, job, 1, &|_| true)?.chunk_by(|_, next| next.start > 0) {
            let [first, _, ..] = of_file else {
                splits.extend_from_slice(of_file);
                continue;
            };
            let starts = self.table(&first.path, job).with_context(|| first.path.clone())?.starts();
            for split in of_file {
                let has_rows = starts
                    .as_ref()
                    .is_none_or(|starts| starts.iter().any(|start| split.range().contains(start)));
                match splits.last_mut() {
                    Some(last) if split.start > 0 && !has_rows => last.length += split.length,
                    _ => splits.push(split.clone()),
                }
            }
        }
        Ok(splits)
    }

    pub(super) fn rows(&self, split: &FileSplit, wanted: &Wanted, task: &Task) -> Result<Rows> {
        let (file, conditions) =
            (task.open_input(&split.path)?, Condition::all(&self.conditions, task.conf())?);
        Rows::open(
            self.table(&split.path, task)?,
            file,
            split.range(),
            &Folders::above(&split.path),
            wanted,
            &conditions,
        )
    }
}
