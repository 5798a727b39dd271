//! Programs that take generic options.

use crate::{Configuration, GenericOptions};

/// Something that holds a [`Configuration`]. [`configurable!`](crate::configurable) implements it.
pub trait Configurable {
    /// The settings in use.
    fn conf(&self) -> &Configuration;

    /// Replaces the settings.
    fn set_conf(&mut self, conf: Configuration);
}

/// Implements [`Configurable`] for a struct by one of its fields: `configurable!(MyTool, conf)`.
///
/// It takes the place of extending Java's `Configured`. [`Tool`] has an example.
#[macro_export]
macro_rules! configurable {
    ($holder:ty, $field:tt) => {
        impl $crate::Configurable for $holder {
            fn conf(&self) -> &$crate::Configuration {
                &self.$field
            }

            fn set_conf(&mut self, conf: $crate::Configuration) {
                self.$field = conf;
            }
        }
    };
}

/// A program whose generic options [`ToolRunner`] handles.
///
/// ```
/// use mr_conf::{Configuration, Tool, ToolRunner, configurable};
///
/// #[derive(Default)]
/// struct Greet {
///     conf: Configuration,
/// }
///
/// configurable!(Greet, conf);
///
/// impl Tool for Greet {
///     fn run(&mut self, names: &[String]) -> anyhow::Result<i32> {
///         println!("{} {}", self.conf.require("greeting")?, names.join(" and "));
///         Ok(0)
///     }
/// }
///
/// let args = ["world", "-D", "greeting=hello"];
/// assert_eq!(ToolRunner::run(Configuration::new(), &mut Greet::default(), args)?, 0);
/// # anyhow::Ok(())
/// ```
pub trait Tool: Configurable {
    /// Runs with the arguments that are not generic options, and gives the exit status.
    fn run(&mut self, args: &[String]) -> anyhow::Result<i32>;

    /// How to tell generic options from this tool's own arguments.
    fn generic_options(&self) -> GenericOptions {
        GenericOptions::new()
    }
}

/// Runs a [`Tool`].
#[derive(Debug)]
pub struct ToolRunner;

impl ToolRunner {
    /// Applies the generic options in `args` to `conf`, gives that to `tool` and runs it on the rest.
    ///
    /// `args` does not include the name of the command.
    pub fn run(
        mut conf: Configuration,
        tool: &mut (impl Tool + ?Sized),
        args: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> anyhow::Result<i32> {
        let args = tool.generic_options().apply(&mut conf, args)?;
        tool.set_conf(conf);
        tool.run(&args)
    }
}
