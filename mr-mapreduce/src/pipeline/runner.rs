//! Runs a pipeline's stages as jobs, and keeps their results in its folder.
//!
//! ```text
//! N/       the files of stage N's result, until nothing can read them any more
//! N.json   the journal's entry for stage N, if task processes or a later run may need it
//! ```

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::{Arc, Weak};

use anyhow::{Context as _, Result, bail};
use mr_conf::Configuration;
use mr_io::fs::{FileSystem, Path};

use super::PipelineReport;
use super::blocks::Part;
use super::progress::Progress;
use super::run::Stage;
use super::stored::Stored;
use super::writer::{HeldParts, ResultFormat};
use crate::base::error::OrLog;
use crate::base::settings::JOB_NAME;
use crate::commit::{beside_output, output_path, set_output_path};
use crate::exec::Job;
use crate::library::input::is_hidden;
use crate::library::output::TempFolder;
use crate::runtime::resume::{self, Digest, KeptFolder, digest};
use crate::runtime::shutdown::ActiveJob;
use crate::runtime::{Cluster, is_on_yarn};
use crate::task::JobContext;

/// Makes a stage's own kept tasks depend on what the pipeline function had learned.
const ANSWERS: &str = "mr.pipeline.answers";

pub(super) struct Runner {
    cluster: Cluster,
    context: JobContext,
    progress: Progress,
    folder: Path,
    /// Owns the folder on YARN, where tasks cannot reach the driver's disk.
    shared: Option<TempFolder>,
    /// Owns the folder if the pipeline can resume.
    kept: Option<KeptFolder>,
    /// Where tasks on threads leave their parts, unless results must be files.
    held: Option<HeldParts>,
    /// The results whose files go once the pipeline function has dropped them.
    in_use: BTreeMap<usize, Weak<Stored>>,
    /// The results from an earlier run whose blocks have yet to be read.
    unchecked: BTreeSet<usize>,
    published: Vec<Path>,
    _active: ActiveJob,
}

/// The error for a kept result that is needed and cannot be read. Its entry has left the journal.
#[derive(Debug)]
pub(super) struct Lost;

impl fmt::Display for Lost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a kept result must be made again")
    }
}

impl Runner {
    pub(super) fn start(name: &str, conf: &Configuration, verbose: bool) -> Result<Self> {
        let active = ActiveJob::begin()?;
        let cluster = Cluster::new(conf)?;
        let context = JobContext::standalone(conf)?;
        // An earlier run may have published some of several outputs inside the output folder.
        if output_path(conf).is_ok() && !KeptFolder::exists(&context, KIND)? {
            beside_output(conf, context.fs(), KIND)?;
        }
        let kept = KeptFolder::open(&context, KIND)?;
        let shared = is_on_yarn(conf).then(|| TempFolder::beside_output(conf)).transpose()?;
        let folder = match (&kept, &shared) {
            (Some(kept), _) => kept.path().clone(),
            (_, Some(shared)) => shared.join("stages"),
            _ => Path::new("file:///").join(context.scratch_dir()?),
        };
        let needs_files = kept.is_some() || shared.is_some() || context.settings().in_processes;
        Ok(Self {
            progress: Progress::start(name, &context, verbose)?,
            cluster,
            context,
            folder,
            shared,
            kept,
            held: (!needs_files).then(HeldParts::default),
            in_use: BTreeMap::new(),
            unchecked: BTreeSet::new(),
            published: Vec::new(),
            _active: active,
        })
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn result_format(&self) -> ResultFormat {
        self.held.clone().map_or(ResultFormat::Files, ResultFormat::Held)
    }

    /// Runs `job`, or takes its result from an earlier run. Without an `output`, it has a [`ResultFormat`].
    pub(super) fn run(
        &mut self,
        stage: &Stage,
        number: usize,
        answers: Digest,
        mut job: Job,
        output: Option<&Path>,
    ) -> Result<Arc<Stored>> {
        let conf = job.conf_mut();
        set_output_path(conf, output.cloned().unwrap_or_else(|| self.files(number)));
        conf.set(JOB_NAME, format!("{}: {}", self.progress.name(), stage.name));
        conf.set(ANSWERS, resume::hex(answers));
        conf.set("mr.history", false);
        let round = self.progress.next_round(&stage.name);
        let input = self.kept.is_some().then(|| self.input_digest(&job, answers));
        let input = input.transpose().with_context(|| round.clone())?;
        let stored = match self.earlier_result(stage, number, input, output)? {
            Some(stored) => stored,
            None => {
                stage.inputs.iter().try_for_each(|input| self.check(input))?;
                self.compute(stage, number, input, &job, output).context(round)?
            }
        };
        self.published.extend(output.cloned());
        let stored = Arc::new(stored);
        self.in_use.insert(number, Arc::downgrade(&stored));
        Ok(stored)
    }

    fn compute(
        &mut self,
        stage: &Stage,
        number: usize,
        input: Option<Digest>,
        job: &Job,
        output: Option<&Path>,
    ) -> Result<Stored> {
        // Not when they are dropped: an error drops them all, and a later run may need them.
        let dropped: Vec<_> = self.in_use.extract_if(.., |_, stored| stored.strong_count() == 0).collect();
        let unwanted = dropped.into_iter().map(|(number, _)| number).chain([number]);
        for path in unwanted.map(|number| self.files(number)).chain([entry(&self.folder, number)]) {
            remove(self.context.fs(), &path)?;
        }
        let counters = self.progress.follow(&stage.name, &self.cluster.submit(job)?)?;
        let parts = match (output, &self.held) {
            (Some(_), _) => BTreeMap::new(),
            (None, Some(held)) => std::mem::take(&mut *held.lock()),
            (None, None) => self.read_parts(number)?,
        };
        let parts = parts.into_values().map(Arc::new).collect();
        let stored = Stored { number, name: stage.name.clone(), input, counters, parts };
        if self.held.is_none() {
            resume::write_sealed(self.context.fs(), &entry(&self.folder, number), &stored)?;
        }
        Ok(stored)
    }

    fn read_parts(&self, number: usize) -> Result<BTreeMap<usize, Part>> {
        let (fs, mut parts) = (self.context.fs(), BTreeMap::new());
        for path in fs.list(&self.files(number))?.into_iter().map(|file| file.path) {
            let part = || Part::read_index(fs, &path).with_context(|| format!("cannot read {path}"));
            match path.name().to_str().and_then(|name| name.parse().ok()) {
                Some(task) => drop(parts.insert(task, part()?)),
                None if is_hidden(&path) => {}
                None => bail!(
                    "it wrote {:?}, but only a stage that is written out has an output folder",
                    path.name()
                ),
            }
        }
        Ok(parts)
    }

    fn input_digest(&self, job: &Job, answers: Digest) -> Result<Digest> {
        let context = JobContext::standalone(job.conf())?;
        let splits = resume::splits_digest(&job.plan.splits(&context)?, context.fs())?;
        Ok(digest([splits, answers].as_flattened()))
    }

    fn earlier_result(
        &mut self,
        stage: &Stage,
        number: usize,
        input: Option<Digest>,
        output: Option<&Path>,
    ) -> Result<Option<Stored>> {
        let fs = self.context.fs();
        if input.is_none() || !fs.exists(&entry(&self.folder, number))? {
            return Ok(None);
        }
        let reason = match read_journal(fs, &self.folder, number) {
            Err(error) => format!("{error:#}"),
            Ok(stored) if stored.input != input || stored.name != stage.name => {
                "its input has changed".into()
            }
            Ok(_) if !output.map_or(Ok(true), |output| fs.exists(output))? => "its output has gone".into(),
            Ok(stored) => {
                self.unchecked.insert(number);
                self.progress.add_kept(&stage.name, &stored.counters);
                return Ok(Some(stored));
            }
        };
        resume::say(format_args!("{:?} runs again: {reason}", stage.name));
        Ok(None)
    }

    /// Fails with [`Lost`] if a result of an earlier run has been damaged or removed.
    fn check(&mut self, stored: &Stored) -> Result<()> {
        let fs = self.context.fs();
        let read =
            |part: &Arc<Part>| (0..part.blocks.len()).try_for_each(|n| part.read_block(fs, n).map(drop));
        if self.unchecked.remove(&stored.number)
            && let Err(error) = stored.parts.iter().try_for_each(read)
        {
            resume::say(format_args!("{:?} runs again: {error:#}", stored.name));
            remove(fs, &entry(&self.folder, stored.number))?;
            bail!(Lost);
        }
        Ok(())
    }

    pub(super) fn keep_for_good(&mut self, stored: &Stored) -> Result<()> {
        if self.held.is_none() {
            self.in_use.remove(&stored.number);
        }
        self.check(stored)
    }

    pub(super) fn start_again(&mut self) {
        self.in_use.clear();
        self.unchecked.clear();
        self.published.clear();
        self.progress.forget_stages();
    }

    /// Takes back the outputs of a pipeline that has failed, and removes what nothing will need.
    pub(super) fn finish<T>(&mut self, result: Result<T>) -> Result<PipelineReport<T>> {
        for output in self.published.iter().filter(|_| result.is_err()) {
            remove(self.context.fs(), output).or_log("removing an output of a failed pipeline");
        }
        if let Some(kept) = self.kept.take().filter(|_| result.is_ok()) {
            kept.remove();
        }
        self.shared = None;
        self.context.remove_scratch();
        let report = self.progress.finish(result.as_ref().err());
        result.map(|value| PipelineReport { value, report, stages: self.progress.stages() })
    }

    fn files(&self, number: usize) -> Path {
        self.folder.join(number.to_string())
    }
}

/// Tells the folder from that of the last stage's own job, which lies beside the same output.
const KIND: &str = "stages";

fn entry(folder: &Path, number: usize) -> Path {
    folder.join(format!("{number}.json"))
}

pub(super) fn read_journal(fs: &dyn FileSystem, folder: &Path, number: usize) -> Result<Stored> {
    resume::read_sealed(fs, &entry(folder, number))
}

fn remove(fs: &dyn FileSystem, path: &Path) -> Result<()> {
    if fs.exists(path)? {
        fs.delete(path, true)?;
    }
    Ok(())
}
