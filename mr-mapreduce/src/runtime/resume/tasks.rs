//! An executor that keeps what each attempt made, and hands it back in place of running the same attempt again.
//!
//! ```text
//! m-FIRST/, r-NUMBER/    a batch of map tasks, or a reduce task
//!     data/runs/N        its spill files
//!     data/OFFSET/       the output files of each of its tasks
//!     entry              written last
//! ```

use std::any::Any;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context as _, Result, bail, ensure};
use mr_io::fs::Path;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::identity::contents_digest;
use super::{Digest, KeptFolder, digest, read_sealed, say, splits_digest, write_sealed};
use crate::base::Counters;
use crate::base::error::catch_panic;
use crate::base::settings::RESUME;
use crate::commit::{FileOutputCommitter, OutputCommitter};
use crate::exec::{Assignment, Finished, Outcome, Work};
use crate::runtime::tracker::Executor;
use crate::shuffle::run::{Place, Segment};
use crate::task::{JobContext, Live, Receipt, Selection, Split};

type Batches = Vec<Vec<Arc<Split>>>;

struct Keeping {
    inner: Arc<dyn Executor>,
    job: JobContext,
    root: PathBuf,
    /// `None` once the job has ended, so that the next run can take it.
    folder: Mutex<Option<KeptFolder>>,
    /// The digest of each map batch's data, by its first task. Together they are the reducers' input.
    map_outputs: Mutex<BTreeMap<u32, Digest>>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    tasks: usize,
    input: Digest,
    /// All of a job's maps must have the same.
    buckets: usize,
    data: Digest,
    counters: Counters,
    /// Their files are named by number.
    runs: Vec<Segment>,
}

/// `inner` itself, unless the job is to resume.
pub(in crate::runtime) fn keeping(
    inner: Arc<dyn Executor>,
    job: &JobContext,
    committer: &dyn OutputCommitter,
) -> Result<Arc<dyn Executor>> {
    // What a task did elsewhere than in its folder cannot be handed back.
    let is_usable = !job.settings().resumes || (committer as &dyn Any).is::<FileOutputCommitter>();
    ensure!(
        is_usable,
        job.conf().invalid(RESUME, "false, unless the job's output format writes a folder of files")
    );
    let Some(folder) = KeptFolder::open(job, "resume")? else { return Ok(inner) };
    let root = folder.local().to_owned();
    Ok(Arc::new(Keeping {
        inner,
        job: job.clone(),
        root,
        folder: Some(folder).into(),
        map_outputs: Mutex::default(),
    }))
}

impl Executor for Keeping {
    fn run(&self, assignment: &Arc<Assignment>, live: &Arc<Live>) -> Outcome {
        if let Some(Selection::Only(_)) = assignment.selection {
            return self.inner.run(assignment, live);
        }
        let task = assignment.first.task();
        let place = self.place(task.task_type().letter(), task.index() as usize);
        let input = match &*assignment.work {
            Work::Map(splits) => splits_digest(splits, self.job.fs())?,
            Work::Reduce(_) => {
                digest(self.map_outputs.lock().values().copied().collect::<Vec<_>>().as_flattened())
            }
        };
        let (data, finished) = match self.usable(&place, input, assignment, live)? {
            Some(entry) => (entry.data, catch_panic(|| self.restore(&place, entry, assignment, live))?),
            None => {
                let finished = self.inner.run(assignment, live)?;
                let kept = catch_panic(|| self.keep(&place, input, &finished.runs, assignment, live));
                (kept.with_context(|| format!("cannot keep its work in {}", place.display()))?, finished)
            }
        };
        if let Work::Map(_) = *assignment.work {
            self.map_outputs.lock().insert(task.index(), data);
        }
        Ok(finished)
    }

    fn keeps_batches(&self) -> bool {
        true
    }

    /// Kept work is of use only to the very batch that did it, so those batches come first.
    fn regroup(&self, batches: Batches) -> Batches {
        let planned = batches.into_iter().enumerate();
        let (numbers, splits): (Vec<_>, Vec<_>) =
            planned.flat_map(|(number, batch)| batch.into_iter().map(move |split| (number, split))).unzip();
        let (mut batches, mut first, mut open, mut kept, mut changed) = (Batches::new(), 0, None, 0, 0);
        while first < splits.len() {
            let entry = self.entry(&self.place('m', first)).ok();
            let batch = entry.as_ref().and_then(|entry| {
                let batch = splits.get(first..first + entry.tasks)?;
                (splits_digest(batch, self.job.fs()).ok()? == entry.input).then_some(batch)
            });
            changed += entry.filter(|_| batch.is_none()).map_or(0, |entry| entry.tasks);
            kept += batch.map_or(0, <[_]>::len);
            match (batch, batches.last_mut()) {
                (Some(batch), _) => batches.push(batch.to_vec()),
                (None, Some(last)) if open == Some(numbers[first]) => last.push(Arc::clone(&splits[first])),
                (None, _) => batches.push(splits[first..=first].to_vec()),
            }
            open = batch.is_none().then_some(numbers[first]);
            first += batch.map_or(1, <[_]>::len);
        }
        if kept > 0 {
            say(format_args!("{kept} of {} maps were kept", splits.len()));
        }
        if changed > 0 {
            say(format_args!("the input of {changed} finished maps has changed"));
        }
        batches
    }

    fn committed(&self) {
        self.folder.lock().as_ref().inspect(|folder| folder.remove());
    }

    fn shut_down(&self) {
        self.inner.shut_down();
        self.folder.lock().take();
    }
}

impl Keeping {
    fn place(&self, letter: char, first_task: usize) -> PathBuf {
        self.root.join(format!("{letter}-{first_task}"))
    }

    fn entry(&self, place: &std::path::Path) -> Result<Entry> {
        read_sealed(self.job.fs(), &place.join("entry").into())
    }

    fn usable(
        &self,
        place: &std::path::Path,
        input: Digest,
        assignment: &Assignment,
        live: &Live,
    ) -> Result<Option<Entry>> {
        if !place.exists() {
            return Ok(None);
        }
        let check = |entry: Entry| {
            let is_same = entry.input == input && entry.buckets == assignment.buckets;
            let is_whole =
                || contents_digest(&place.join("data"), &|| live.beat()).map(|found| found == entry.data);
            ensure!(!is_same || is_whole()?, "{} is damaged", place.display());
            Ok(is_same.then_some(entry))
        };
        match self.entry(place).and_then(check) {
            Ok(Some(entry)) => return Ok(Some(entry)),
            Ok(None) => {}
            Err(error) => say(format_args!("{} runs again: {error:#}", assignment.first.task())),
        }
        fs::remove_dir_all(place)?;
        Ok(None)
    }

    /// Returns the digest of the data.
    fn keep(
        &self,
        place: &std::path::Path,
        input: Digest,
        runs: &[Segment],
        assignment: &Assignment,
        live: &Live,
    ) -> Result<Digest> {
        ensure!(!live.is_cancelled(), "the attempt was stopped");
        let (data, mut runs, mut files) = (place.join("data"), runs.to_vec(), Vec::new());
        fs::create_dir_all(data.join("runs"))?;
        for run in &mut runs {
            let file = file_of(run)?;
            let number = files.iter().position(|known| known == file).unwrap_or(files.len());
            if number == files.len() {
                link_tree(local(file)?, &data.join(format!("runs/{number}")))?;
                files.push(Arc::clone(file));
            }
            *file = Arc::new(Path::new(number.to_string()));
        }
        for (offset, folder) in assignment.output_dirs.iter().enumerate() {
            if let Some(folder) = folder.as_ref().map(local).transpose()?.filter(|folder| folder.exists()) {
                link_tree(folder, &data.join(offset.to_string()))?;
            }
        }
        let (data, counters) = (contents_digest(&data, &|| live.beat())?, live.state.lock().counters.clone());
        let entry = Entry {
            tasks: assignment.work.tasks(),
            input,
            buckets: assignment.buckets,
            data,
            counters,
            runs,
        };
        write_sealed(self.job.fs(), &place.join("entry").into(), &entry)?;
        Ok(data)
    }

    fn restore(
        &self,
        place: &std::path::Path,
        entry: Entry,
        assignment: &Assignment,
        live: &Arc<Live>,
    ) -> Result<Finished> {
        let (data, mut runs, mut receipts) = (place.join("data"), entry.runs, Vec::new());
        for run in &mut runs {
            let file = file_of(run)?;
            *file = Arc::new(data.join("runs").join(file.name()).into());
        }
        for (offset, folder) in assignment.output_dirs.iter().enumerate() {
            let (task, files) =
                (assignment.start_task(offset, &self.job, live), data.join(offset.to_string()));
            if files.exists() {
                link_tree(&files, local(task.output_dir()?)?)?;
            }
            receipts.push(Receipt::of(task.attempt_id().clone(), folder.as_ref(), &self.job, live)?);
        }
        live.state.lock().counters = entry.counters;
        Ok(Finished { runs, receipts })
    }
}

fn file_of(run: &mut Segment) -> Result<&mut Arc<Path>> {
    match &mut run.place {
        Place::Spilled { file, .. } => Ok(file),
        Place::Held(..) => bail!("a job that resumes must spill every run"),
    }
}

fn local(path: &Path) -> Result<&std::path::Path> {
    path.to_local().with_context(|| format!("{path} is not on a local disk"))
}

/// Gives a file, or all that is in a folder, a second name. Across disks it is copied.
fn link_tree(from: &std::path::Path, to: &std::path::Path) -> Result<()> {
    if from.symlink_metadata()?.is_dir() {
        fs::create_dir_all(to)?;
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            link_tree(&from.join(&name), &to.join(&name))?;
        }
    } else if fs::hard_link(from, to).is_err() {
        // A copy onto another name of the same file would empty both.
        ensure!(!to.exists(), "{} exists already", to.display());
        fs::copy(from, to)?;
    }
    Ok(())
}
