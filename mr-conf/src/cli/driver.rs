//! One binary, many programs.

use std::io::{self, Write};
use std::path::PathBuf;

use super::options::{owned, take_option};
use crate::{Configuration, GenericOptions, Tool, ToolRunner, Usage, closest_name};

/// Runs the program that the first argument names.
///
/// ```
/// use mr_conf::{Configuration, ProgramDriver};
///
/// fn echo(conf: Configuration, words: &[String]) -> anyhow::Result<()> {
///     println!("{}", words.join(&conf.get_or("separator", " ")?));
///     Ok(())
/// }
///
/// let mut driver = ProgramDriver::new().add("echo", "Prints its arguments.", echo);
/// assert_eq!(driver.run(["echo", "-D", "separator=+", "a", "b"])?, 0);
/// assert!(driver.run(["ecoh"]).unwrap_err().to_string().contains("did you mean echo?"));
/// # anyhow::Ok(())
/// ```
#[derive(Default)]
pub struct ProgramDriver<'a> {
    /// Sorted by name.
    programs: Vec<Listed<'a>>,
}

impl std::fmt::Debug for ProgramDriver<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_map().entries(self.programs()).finish()
    }
}

struct Listed<'a> {
    name: String,
    description: String,
    launch: Box<Launch<'a>>,
}

type Launch<'a> = dyn FnMut(Configuration, &[String]) -> anyhow::Result<i32> + 'a;

/// What a [`ProgramDriver`] can run: a [`Tool`], a `fn(Configuration, &[String]) -> anyhow::Result<()>`,
/// or such a function in a pair `(GenericOptions, function)` that describes its own flags.
///
/// `Kind` only keeps the three implementations apart, and is always inferred.
pub trait Program<Kind> {
    /// Applies the generic options in `args` to `conf`, runs on the rest and gives the exit status.
    fn launch(&mut self, conf: Configuration, args: &[String]) -> anyhow::Result<i32>;
}

impl<T: Tool> Program<ToolRunner> for T {
    fn launch(&mut self, conf: Configuration, args: &[String]) -> anyhow::Result<i32> {
        ToolRunner::run(conf, self, args)
    }
}

impl<F: FnMut(Configuration, &[String]) -> anyhow::Result<()>> Program<fn()> for F {
    fn launch(&mut self, conf: Configuration, args: &[String]) -> anyhow::Result<i32> {
        Program::<GenericOptions>::launch(&mut (GenericOptions::new(), self), conf, args)
    }
}

impl<F: FnMut(Configuration, &[String]) -> anyhow::Result<()>> Program<GenericOptions>
    for (GenericOptions, F)
{
    fn launch(&mut self, mut conf: Configuration, args: &[String]) -> anyhow::Result<i32> {
        let (options, function) = self;
        let args = options.apply(&mut conf, args)?;
        function(conf, &args).map(|()| 0)
    }
}

impl<'a> ProgramDriver<'a> {
    /// A driver with no programs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a program, replacing any other of that name.
    #[must_use]
    pub fn add<Kind>(mut self, name: &str, description: &str, mut program: impl Program<Kind> + 'a) -> Self {
        let launch = Box::new(move |conf, args: &[String]| program.launch(conf, args));
        self.programs.retain(|listed| listed.name != name);
        let index = self.programs.partition_point(|listed| listed.name.as_str() < name);
        self.programs
            .insert(index, Listed { name: name.to_owned(), description: description.to_owned(), launch });
        self
    }

    /// Runs a program, starting from [`Configuration::from_env`], and gives its exit status.
    ///
    /// `args` does not include the name of the binary. Generic options may come before the program's
    /// name. A missing or unknown name is a [`Usage`] error; `help`, `-h` and `--help` list the programs.
    pub fn run(&mut self, args: impl IntoIterator<Item = impl AsRef<str>>) -> anyhow::Result<i32> {
        self.run_with(Configuration::from_env()?, args)
    }

    /// Like [`run`](Self::run), starting from `conf`.
    pub fn run_with(
        &mut self,
        conf: Configuration,
        args: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> anyhow::Result<i32> {
        let mut args = owned(args);
        let mut from_name = args.as_slice();
        while take_option(&mut from_name)?.is_some() {}
        if from_name.is_empty() {
            return Err(Usage::new("name a program to run", self.usage()).into());
        }
        let name = args.remove(args.len() - from_name.len());
        match self.programs.iter_mut().find(|listed| listed.name == name) {
            Some(listed) => (listed.launch)(conf, &args),
            None if matches!(name.as_str(), "help" | "-h" | "-help" | "--help") => {
                writeln!(io::stdout(), "Usage: {}\n\n{}", self.usage(), GenericOptions::HELP)?;
                Ok(0)
            }
            None => {
                let closest = closest_name(&name, self.programs().map(|(name, _)| name));
                let hint = closest.map(|real| format!("; did you mean {real}?")).unwrap_or_default();
                Err(Usage::new(format!("unknown program {name:?}{hint}"), self.usage()).into())
            }
        }
    }

    /// Each program's name and description, sorted by name.
    pub fn programs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.programs.iter().map(|listed| (listed.name.as_str(), listed.description.as_str()))
    }

    fn usage(&self) -> String {
        let width = self.programs.iter().map(|listed| listed.name.len()).max().unwrap_or(0);
        let lines =
            self.programs.iter().map(|listed| format!("\n  {:width$}  {}", listed.name, listed.description));
        let path = PathBuf::from(std::env::args_os().next().unwrap_or_default());
        let binary = path.file_name().unwrap_or_default().display();
        format!("{binary} PROGRAM [generic options] [arguments]\n\nPrograms:{}", lines.collect::<String>())
    }
}
