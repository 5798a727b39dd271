//! Several jobs as one: each stage's result stays in memory for the stages after it.

mod blocks;
mod data;
mod join;
mod lookup;
mod progress;
mod run;
mod runner;
mod source;
mod stored;
mod table;
mod top;
mod writer;

use std::fmt;
use std::process::ExitCode;
use std::rc::Rc;

use anyhow::Result;
use mr_conf::Configuration;
use mr_io::fs::Path;
use mr_io::{Writable, WritableComparable};

pub use self::data::Data;
pub use self::join::{Joined, LeftJoined};
pub use self::lookup::Lookup;
use self::run::{Run, Stage};
pub use self::source::{Input, Source};
pub use self::stored::Records;
pub use self::table::Table;
use crate::api::InputFormat;
use crate::base::JobReport;
use crate::exec::{Job, JobBuilder, Registered, Stages};
use crate::library::input::set_input_path;
use crate::runtime::Application;
use crate::runtime::history::StageReport;

/// What a pipeline function starts its stages from.
///
/// The function is plain Rust, with its own loops and conditions. A task in another process calls it again,
/// gets the same answers from the stages before its own, and stops there. So it must depend on the settings
/// and those answers alone, and leave printing and deleting to its caller.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// fn commonest_words(pipeline: &Pipeline) -> Result<()> {
///     let lines = pipeline.read(TextInputFormat);
///     let counts = lines.then("count", |job| job.mapper(TokenCounter).combiner(Sum).reducer(Sum))?;
///     counts.top(2, |_word, count| count.0)?.write(TextOutputFormat)
/// }
///
/// # let folder = tempfile::tempdir()?;
/// # let (input, output) = (folder.path().join("in"), folder.path().join("out"));
/// std::fs::write(&input, "to be or not to be to\n")?;
/// let mut conf = Configuration::new();
/// add_input_path(&mut conf, &input);
/// set_output_path(&mut conf, &output);
/// Pipeline::run(commonest_words, &conf, false)?;
/// assert_eq!(std::fs::read_to_string(output.join("part-r-00000"))?, "to\t3\nbe\t2\n");
/// # anyhow::Ok(())
/// ```
#[derive(Clone)]
pub struct Pipeline(Rc<Run>);

/// A named function that runs a pipeline's stages, or a closure that captures nothing.
pub trait PipelineFn<T>: Fn(&Pipeline) -> Result<T> + Copy + Send + Sync + 'static {}

impl<T, F: Fn(&Pipeline) -> Result<T> + Copy + Send + Sync + 'static> PipelineFn<T> for F {}

/// A pipeline that has succeeded.
#[derive(Debug)]
#[non_exhaustive]
pub struct PipelineReport<T> {
    /// What the pipeline function returned.
    pub value: T,
    /// The attempts of all its stages, and their counters added up.
    pub report: JobReport,
    /// Its stages, in the order they first ran.
    pub stages: Vec<StageReport>,
}

impl Pipeline {
    /// Runs `function`'s stages on the cluster that `conf` names, and then writes its outputs.
    ///
    /// With `verbose`, each stage and the counters are printed on standard error. For tasks to run in other
    /// processes, `main` must give the same function to [`Application::pipeline`].
    pub fn run<T: 'static>(
        function: impl PipelineFn<T>,
        conf: &Configuration,
        verbose: bool,
    ) -> Result<PipelineReport<T>> {
        run::drive(function, conf, verbose)
    }

    /// The settings that every stage starts from.
    pub fn conf(&self) -> &Configuration {
        &self.0.conf
    }

    /// The records of the input paths in the settings.
    pub fn read<I: InputFormat>(&self, format: I) -> Input<I> {
        Input { stage: Stage::new(self, Vec::new()), format }
    }

    /// The records of a file, folder or pattern.
    pub fn read_from<I: InputFormat>(&self, path: impl Into<Path>, format: I) -> Input<I> {
        let mut input = self.read(format);
        set_input_path(&mut input.stage.conf, path);
        input
    }

    /// A first stage that sets its own input, such as [`MultipleInputs`](crate::input::MultipleInputs).
    pub fn stage<K: WritableComparable, V: Writable, KO: WritableComparable, VO: Writable>(
        &self,
        name: &str,
        build: impl FnOnce(JobBuilder) -> Stages<K, V, KO, VO>,
    ) -> Data<KO, VO> {
        Data::pending(Stage::new(self, Vec::new()), name, |conf| build(Job::builder(conf, name)))
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pipeline").finish_non_exhaustive()
    }
}

impl Application {
    /// Lets the tasks of `function`'s stages run in other processes.
    pub fn pipeline<T: 'static, F: PipelineFn<T>>(self, function: F) -> Self {
        self.register(Registered::of::<F>(move |given| run::rebuild(function, given)))
    }

    /// The whole of a program `NAME IN... OUT` that runs one pipeline.
    pub fn run_pipeline(self, function: impl PipelineFn<()>) -> ExitCode {
        self.pipeline(function).run_on_paths(|conf| Pipeline::run(function, conf, true).map(drop))
    }
}
