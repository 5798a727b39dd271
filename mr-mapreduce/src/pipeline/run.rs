//! One call of a pipeline function: in the driver it runs stages, and in a task process it looks for one.

use std::any::type_name;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use mr_conf::Configuration;
use mr_io::fs::{FileSystem, Path};

use super::runner::{Lost, Runner, read_journal};
use super::stored::Stored;
use super::writer::ResultFormat;
use super::{Pipeline, PipelineFn, PipelineReport};
use crate::base::error::catch_panic;
use crate::exec::{Job, Origin};
use crate::runtime::resume::{Digest, digest};
use crate::task::file_systems;

/// What a task process is told: the stage's number, and the folder with the journal of those before it.
const STAGE: &str = "mr.pipeline.stage";
const FOLDER: &str = "mr.pipeline.folder";

pub(super) struct Run {
    pub(super) conf: Configuration,
    pub(super) fs: Arc<dyn FileSystem>,
    role: Role,
    stages_begun: Cell<usize>,
    /// Of all that the function has learned from results, which a later stage may have captured.
    answers: Cell<Digest>,
    outputs: RefCell<Vec<Output>>,
    /// Once it is set no stage runs, even if the function ignores the error.
    halt: RefCell<Option<Halt>>,
}

type Output = Box<dyn FnOnce() -> Result<()>>;

enum Role {
    Driver { runner: Rc<RefCell<Runner>>, origin: fn(&Configuration) -> Origin },
    Task { stage: usize, folder: Path },
}

enum Halt {
    Found(Box<Job>),
    /// A kept result cannot be read, so the function must start again and remake it.
    Lost,
    Failed(String),
}

/// Calls `function` in the driver.
pub(super) fn drive<T: 'static, F: PipelineFn<T>>(
    function: F,
    conf: &Configuration,
    verbose: bool,
) -> Result<PipelineReport<T>> {
    let name = type_name::<F>().split("::").filter(|word| !word.starts_with('{')).last().unwrap_or_default();
    let runner = Rc::new(RefCell::new(Runner::start(name, conf, verbose)?));
    let origin = |given: &Configuration| Origin::of::<F>(given);
    let result = loop {
        let role = Role::Driver { runner: Rc::clone(&runner), origin };
        match Run::call(function, conf, role) {
            (_, Some(Halt::Lost)) => runner.borrow_mut().start_again(),
            (Ok(_), Some(Halt::Failed(cause))) => break Err(anyhow!(cause)),
            (result, _) => break result,
        }
    };
    runner.borrow_mut().finish(result)
}

/// Calls `function` in a task process, for the job of the stage that `given` names.
pub(super) fn rebuild<T>(function: impl PipelineFn<T>, given: &Configuration) -> Result<Job> {
    let (stage, folder) = (given.require(STAGE)?.parse()?, Path::unescape(&given.require(FOLDER)?));
    let mut conf = given.clone();
    conf.unset(STAGE);
    conf.unset(FOLDER);
    match Run::call(function, &conf, Role::Task { stage, folder }) {
        (_, Some(Halt::Found(job))) => Ok(*job),
        (result, _) => result.and_then(|_| bail!("it ended before stage {stage}")).context(MUST_REPEAT),
    }
}

const MUST_REPEAT: &str = "the pipeline function must do the same in a task process as in the driver";

impl Run {
    fn call<T>(function: impl PipelineFn<T>, conf: &Configuration, role: Role) -> (Result<T>, Option<Halt>) {
        let fs = match file_systems(conf) {
            Ok(fs) => fs,
            Err(error) => return (Err(error), None),
        };
        let (stages_begun, answers, outputs, halt) = Default::default();
        let pipeline =
            Pipeline(Rc::new(Self { conf: conf.clone(), fs, role, stages_begun, answers, outputs, halt }));
        let result = catch_panic(|| {
            let value = function(&pipeline)?;
            pipeline.0.outputs.take().into_iter().try_for_each(|write| write())?;
            Ok(value)
        });
        // Outputs that were never written hold the pipeline.
        pipeline.0.outputs.take();
        (result, pipeline.0.halt.take())
    }

    pub(super) fn add_output(&self, write: Output) {
        self.outputs.borrow_mut().push(write);
    }

    pub(super) fn note_answer(&self, answer: &[u8]) {
        self.answers.set(digest(&[&self.answers.get(), answer].concat()));
    }

    /// Makes sure that `stored` can be read, now and by every later call of the function.
    pub(super) fn keep_for_good(&self, stored: &Arc<Stored>) -> Result<()> {
        match &self.role {
            Role::Driver { runner, .. } => self.unless_halted(|| runner.borrow_mut().keep_for_good(stored)),
            Role::Task { .. } => Ok(()),
        }
    }

    fn unless_halted<T>(&self, step: impl FnOnce() -> Result<T>) -> Result<T> {
        match &*self.halt.borrow() {
            Some(Halt::Failed(cause)) => bail!("{cause}"),
            halt => ensure!(halt.is_none(), "the pipeline has stopped"),
        }
        step().inspect_err(|error| {
            let halt = if error.is::<Lost>() { Halt::Lost } else { Halt::Failed(format!("{error:#}")) };
            self.halt.borrow_mut().get_or_insert(halt);
        })
    }
}

/// A stage that has yet to run.
pub(super) struct Stage {
    pub(super) pipeline: Pipeline,
    pub(super) name: String,
    pub(super) conf: Configuration,
    /// The results that it reads.
    pub(super) inputs: Vec<Arc<Stored>>,
}

impl Stage {
    pub(super) fn new(pipeline: &Pipeline, inputs: Vec<Arc<Stored>>) -> Self {
        Self { pipeline: pipeline.clone(), name: String::new(), conf: pipeline.conf().clone(), inputs }
    }

    /// Runs the job that `finish` makes, and keeps its result.
    pub(super) fn store(self, finish: impl FnOnce(ResultFormat) -> Result<Job>) -> Result<Arc<Stored>> {
        let format = match &self.pipeline.0.role {
            Role::Driver { runner, .. } => runner.borrow().result_format(),
            Role::Task { .. } => ResultFormat::Files,
        };
        self.pipeline.0.unless_halted(|| self.run(finish(format)?, None))
    }

    /// Runs `job`, which writes one of the pipeline's outputs.
    pub(super) fn publish(self, output: &Path, job: Job) -> Result<()> {
        self.pipeline.0.unless_halted(|| self.run(job, Some(output)).map(drop))
    }

    fn run(&self, mut job: Job, output: Option<&Path>) -> Result<Arc<Stored>> {
        let run = &self.pipeline.0;
        let number = run.stages_begun.replace(run.stages_begun.get() + 1);
        match &run.role {
            Role::Driver { runner, origin } => {
                let (mut runner, mut given) = (runner.borrow_mut(), run.conf.clone());
                given.set(STAGE, number);
                given.set(FOLDER, runner.folder().escape());
                job.origin = Some(origin(&given));
                runner.run(self, number, run.answers.get(), job, output)
            }
            Role::Task { stage, .. } if *stage == number => {
                *run.halt.borrow_mut() = Some(Halt::Found(Box::new(job)));
                bail!("this process runs the tasks of {:?}", self.name)
            }
            Role::Task { folder, .. } => {
                let stored = read_journal(run.fs.as_ref(), folder, number)?;
                ensure!(stored.name == self.name, "it ran {:?} in place of {:?}", self.name, stored.name);
                Ok(Arc::new(stored))
            }
        }
    }
}
