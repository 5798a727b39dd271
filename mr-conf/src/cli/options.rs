//! The generic options that every Hadoop command takes.

use anyhow::Context;

use super::files;
use crate::{Configuration, Source, Usage};

/// Takes the generic options ([`HELP`](Self::HELP) lists them) out of a command line.
///
/// They may stand anywhere before a `--`, start with one dash or two, and have their value in the next
/// argument or after `=`. `-D` wins over the others, and `-fs` and `-jt` over `-conf`, in any order.
///
/// ```
/// use mr_conf::{Configuration, GenericOptions};
///
/// let mut conf = Configuration::new();
/// let options = GenericOptions::new().value_flags(["-mapper"]);
/// let rest = options.apply(&mut conf, ["-mapper", "-D", "-D", "a=1", "in"])?;
/// assert_eq!(rest, ["-mapper", "-D", "in"]);
/// assert_eq!(conf.get_raw("a"), Some("1"));
/// # anyhow::Ok(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct GenericOptions {
    value_flags: Vec<String>,
    keep_double_dash: bool,
}

impl GenericOptions {
    /// The options and their meanings, for a program's help text.
    pub const HELP: &str = "\
Generic options:
  -D KEY=VALUE            set one setting
  -conf FILE              read settings from an XML file
  -fs URI                 use this default file system
  -jt local|HOST:PORT     use this resource manager
  -files A,B#NAME         put files in each task's working folder
  -archives A,B#NAME      unpack archives in each task's working folder
  -libjars A,DIR/*        list jars in tmpjars
  -tokenCacheFile FILE    name a file of security tokens";

    /// For a program whose own arguments never look like generic options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the program's own flags that take a value, so that the value is never read as an option.
    ///
    /// Leading dashes do not matter: `-mapper` also covers `--mapper`.
    #[must_use]
    pub fn value_flags(mut self, flags: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.value_flags
            .extend(flags.into_iter().map(|flag| flag.as_ref().trim_start_matches('-').to_owned()));
        self
    }

    /// Leaves `--` among the remaining arguments, for a program whose own flags it also ends.
    #[must_use]
    pub fn keep_double_dash(mut self) -> Self {
        self.keep_double_dash = true;
        self
    }

    /// Applies the generic options in `args` to `conf` and returns the other arguments.
    ///
    /// A malformed option is a [`Usage`] error. On any error `conf` is unchanged.
    pub fn apply(
        &self,
        conf: &mut Configuration,
        args: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> anyhow::Result<Vec<String>> {
        let (mut options, rest) = self.separate(&owned(args))?;
        options.sort_by_key(|(flag, _)| *flag);
        let mut updated = conf.clone();
        for group in options.chunk_by(|a, b| a.0 == b.0) {
            let (flag, first) = &group[0];
            for (index, (_, value)) in group.iter().enumerate() {
                if index == 0 || matches!(flag, Flag::Conf | Flag::Define) {
                    flag.apply(&mut updated, value)?;
                } else if value != first {
                    eprintln!("warning: only the first {} counts, so {value} is ignored", flag.name());
                }
            }
        }
        updated.set("mapreduce.client.genericoptionsparser.used", true);
        *conf = updated;
        Ok(rest)
    }

    fn separate(&self, mut args: &[String]) -> Result<(Vec<Given>, Vec<String>), Usage> {
        let (mut options, mut rest) = (Vec::new(), Vec::new());
        while let [arg, after @ ..] = args {
            if arg == "--" {
                rest.extend_from_slice(if self.keep_double_dash { args } else { after });
                break;
            }
            if self.takes_value(arg) {
                rest.extend(args.iter().take(2).cloned());
                args = after.get(1..).unwrap_or_default();
            } else if let Some(option) = take_option(&mut args)? {
                options.push(option);
            } else {
                rest.push(arg.clone());
                args = after;
            }
        }
        Ok((options, rest))
    }

    fn takes_value(&self, arg: &str) -> bool {
        arg.starts_with('-') && self.value_flags.iter().any(|flag| flag == arg.trim_start_matches('-'))
    }
}

pub(super) fn owned(args: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    args.into_iter().map(|arg| arg.as_ref().to_owned()).collect()
}

/// A generic option and its value.
type Given = (Flag, String);

/// Removes a generic option from the front of `args`, if one is there.
pub(super) fn take_option(args: &mut &[String]) -> Result<Option<Given>, Usage> {
    let Some((flag, attached)) = args.first().and_then(|arg| Flag::recognize(arg)) else { return Ok(None) };
    let value = attached
        .or_else(|| args.get(1).map(String::as_str).filter(|next| Flag::recognize(next).is_none()))
        .filter(|value| !value.is_empty())
        .ok_or_else(|| misuse(format!("{} needs a value", flag.name())))?;
    let value = unquote(value).to_owned();
    *args = &args[if attached.is_some() { 1 } else { 2 }..];
    Ok(Some((flag, value)))
}

/// Drops a pair of double quotes that a script left around a whole value.
fn unquote(value: &str) -> &str {
    let inner = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.filter(|inner| !inner.contains('"')).unwrap_or(value)
}

fn misuse(message: String) -> Usage {
    Usage::new(message, format!("COMMAND [generic options] [arguments]\n\n{}", GenericOptions::HELP))
}

/// The generic options, in the order in which they apply.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Flag {
    Fs,
    Jt,
    Conf,
    Define,
    LibJars,
    Files,
    Archives,
    Tokens,
}

impl Flag {
    const ALL: [Self; 8] = [
        Self::Fs,
        Self::Jt,
        Self::Conf,
        Self::Define,
        Self::LibJars,
        Self::Files,
        Self::Archives,
        Self::Tokens,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Fs => "-fs",
            Self::Jt => "-jt",
            Self::Conf => "-conf",
            Self::Define => "-D",
            Self::LibJars => "-libjars",
            Self::Files => "-files",
            Self::Archives => "-archives",
            Self::Tokens => "-tokenCacheFile",
        }
    }

    /// The option that `arg` is, with its value if that is in the same argument.
    fn recognize(arg: &str) -> Option<(Self, Option<&str>)> {
        let (name, value) = arg.split_once('=').map_or((arg, None), |(name, value)| (name, Some(value)));
        let name = if name.starts_with("--") { &name[1..] } else { name };
        match Self::ALL.into_iter().find(|flag| flag.name() == name) {
            Some(flag) => Some((flag, value)),
            None => arg.strip_prefix("-D").map(|setting| (Self::Define, Some(setting))),
        }
    }

    fn apply(self, conf: &mut Configuration, value: &str) -> anyhow::Result<()> {
        let name = self.name();
        let source = Source::CommandLine(name.to_owned());
        let (key, value) = match self {
            Self::Conf => return conf.add_resource(value).context(name),
            Self::Define => match value.split_once('=') {
                Some((key, value)) => (key, value.to_owned()),
                None => return Err(misuse(format!("-D {value} has no value; write -D {value}=VALUE")).into()),
            },
            Self::Fs if value == "local" => ("fs.defaultFS", "file:///".to_owned()),
            Self::Fs if !value.contains('/') => ("fs.defaultFS", format!("hdfs://{value}")),
            Self::Fs => ("fs.defaultFS", value.to_owned()),
            Self::Jt => {
                if value.eq_ignore_ascii_case("local") {
                    conf.set_from("mapreduce.framework.name", value, source.clone());
                }
                ("yarn.resourcemanager.address", value.to_owned())
            }
            Self::LibJars => ("tmpjars", files::qualify_jars(value).context(name)?),
            Self::Files => ("tmpfiles", files::qualify_list(value).context(name)?),
            Self::Archives => ("tmparchives", files::qualify_list(value).context(name)?),
            Self::Tokens => ("mapreduce.job.credentials.binary", files::qualify(value).context(name)?),
        };
        conf.set_from(key, value, source);
        Ok(())
    }
}
